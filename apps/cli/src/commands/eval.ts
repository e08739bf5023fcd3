import { type EvaluatedMethod, type RankingOptions, type Split, TandemError } from '@tandem/contracts';
import { evaluateRun } from '@tandem/evaluation';
import { readQrels, readRun } from '@tandem/formats';
import { note, printJson, printMetrics } from '../output';
import { withSession } from '../session';
import { followEmbedding } from './embedding';

interface EvalFlags extends RankingOptions {
  sample?: number;
  split?: Split;
  method?: EvaluatedMethod[];
  metrics?: string[];
  release?: number;
  qrels?: string;
  run?: string;
  minGrade?: number;
  json?: boolean;
}

async function evaluateFiles(qrels: string, run: string, flags: EvalFlags): Promise<void> {
  const { metrics, ...counts } = evaluateRun(await readRun(run), await readQrels(qrels), flags);
  if (counts.withoutResults)
    note(`${counts.withoutResults} of the ${counts.queries} judged queries have no results, and score 0.`);
  if (counts.withoutJudgments)
    note(`${counts.withoutJudgments} queries of the run have no judgments, and are left out.`);
  if (flags.json) printJson({ methods: { run: metrics }, ...counts });
  else printMetrics({ run: metrics });
}

async function evaluateCollection(collection: string, { method: methods, json, ...options }: EvalFlags): Promise<void> {
  const needsVectors = methods?.join() !== 'bm25';
  const result = await withSession({ trainer: needsVectors }, async (session) => {
    if (needsVectors) await followEmbedding(session, collection, options.release);
    return session.api.evaluate.query({ collection, methods, ...options });
  });
  if (json) return printJson(result);
  console.log(
    `Release ${result.release}, which serves ${result.method}, on ${result.queries} ${result.split} queries:`,
  );
  printMetrics(result.methods);
}

export async function evalCommand(collection: string | undefined, flags: EvalFlags): Promise<void> {
  const { qrels, run, minGrade } = flags;
  if (collection && !qrels && !run && !minGrade) return evaluateCollection(collection, flags);
  if (!collection && qrels && run) return evaluateFiles(qrels, run, flags);
  throw new TandemError(
    'BAD_REQUEST',
    'Name a collection, or else give both --qrels FILE and --run FILE. --min-grade is for files.',
  );
}
