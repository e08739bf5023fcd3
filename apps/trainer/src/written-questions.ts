import type { LanguageModel } from '@tandem/contracts';
import { complete, UnansweredPrompt } from '@tandem/language-model';
import { inGroupsOf } from '@tandem/lists';
import { questionPrompt } from '@tandem/training';

const AT_ONCE = 4;
const PASSAGE_CHARACTERS = 2000;
const QUESTION_CHARACTERS = 500;
/** After this many documents in a row without a question, the model is not going to write any. */
const MOST_UNANSWERED = 24;

interface Question {
  documentId: string;
  text: string;
}

async function ask(
  model: LanguageModel,
  { id, text }: { id: string; text: string },
  signal?: AbortSignal,
): Promise<Question> {
  const prompt = questionPrompt(text.slice(0, PASSAGE_CHARACTERS).toWellFormed());
  const reply = await complete(model, prompt, { isPatient: true, signal });
  return { documentId: id, text: reply.slice(0, QUESTION_CHARACTERS).toWellFormed().replaceAll('\0', '') };
}

/**
 * Has a language model write a question for each document, until `endMs`. A document that it fails on is left out, and
 * when it stops answering, the questions so far are kept. `failure` is the last one, if there was any.
 */
export async function askForQuestions(
  model: LanguageModel,
  documents: { id: string; text: string }[],
  {
    endMs,
    signal,
    onProgress,
  }: { endMs: number; signal?: AbortSignal; onProgress: (fraction: number) => Promise<void> },
): Promise<{ questions: Question[]; failure?: Error }> {
  const questions: Question[] = [];
  let failure: Error | undefined;
  let unanswered = 0;
  const groups = inGroupsOf(AT_ONCE, documents);
  for (const [at, group] of groups.entries()) {
    if (Date.now() > endMs || unanswered >= MOST_UNANSWERED) break;
    await onProgress(at / groups.length);
    const results = await Promise.all(
      group.map((document) => ask(model, document, signal).catch((error: Error) => error)),
    );
    signal?.throwIfAborted();
    for (const result of results) {
      if (result instanceof Error) failure = result;
      else questions.push(result);
      unanswered = result instanceof Error ? unanswered + 1 : 0;
    }
    // A whole group has been through its retries, so the service itself is down or out of quota.
    if (results.every((result) => result instanceof Error && !(result instanceof UnansweredPrompt))) break;
  }
  return { questions, failure };
}
