import { type Comparison, evaluatedMethodSchema, type Metrics, type Report, signed } from '@tandem/contracts';
import type { QueryChange, SplitReport } from '@tandem/contracts';
import { pValue } from './summary';

/** Plain text, for the terminal, the page and the dashboard to lay out. */
export interface ReportTable {
  title: string;
  head: string[];
  rows: string[][];
}

const CELL_WIDTH = '0.0000 -> 0.0000'.length;
const METRICS = ['ndcg@10', 'recall@10', 'map@10'];

/** The candidate's methods, in their usual order. */
export function reportedMethods({ after }: SplitReport): string[] {
  return evaluatedMethodSchema.options.filter((method) => after[method]);
}

function tested({ gain, p }: Comparison): string[] {
  return [signed(gain), pValue(p)];
}

export function methodTable({ method }: Report, split: SplitReport & { name: string }): ReportTable {
  const { before, after, live, tests } = split;
  const row = (label: string, name: string, old: Metrics | undefined): string[] => [
    label,
    ...METRICS.map((metric) =>
      `${old ? `${old[metric].toFixed(4)} -> ` : ''}${after[name][metric].toFixed(4)}`.padStart(CELL_WIDTH),
    ),
    `${tests[name].low.toFixed(3)} to ${tests[name].high.toFixed(3)}`,
    ...tested(tests[name].againstStatic),
  ];
  return {
    title: `Before and after, on ${split.queries} ${split.name} queries`,
    head: ['method', ...METRICS, '95% of ndcg', `on ${after.static ? 'static' : 'bm25'}`, 'p'],
    rows: [
      ...reportedMethods(split).map((name) => row(name, name, before[name])),
      row(`release (${method})`, method, live),
    ],
  };
}

export function segmentTable({ segments }: SplitReport): ReportTable {
  const hasMemory = segments.some(({ withoutMemory }) => withoutMemory !== undefined);
  return {
    title: 'nDCG@10 by language, tag and answer',
    head: ['queries', 'count', 'before', 'after', ...(hasMemory ? ['without memory'] : []), '95% of gain', 'gain', 'p'],
    rows: segments.map(({ kind, name, queries, before, after, withoutMemory, comparison }) => [
      `${kind}: ${name}`,
      `${queries}`,
      ...[before, after, ...(hasMemory ? [withoutMemory!] : [])].map((score) => score.toFixed(4)),
      `${signed(comparison.low)} to ${signed(comparison.high)}`,
      ...tested(comparison),
    ]),
  };
}

export function selectionTable({ selection }: Report): ReportTable {
  return {
    title: 'Choosing the method, on queries held out of each fit',
    head: ['method', 'queries', 'ndcg@10', 'gain', 'p'],
    rows: Object.entries(selection)
      .sort(([, a], [, b]) => b.gain - a.gain)
      .map(([method, result]) => [method, `${result.queries}`, result.score.toFixed(4), ...tested(result)]),
  };
}

export function changeTable(title: string, changes: readonly QueryChange[]): ReportTable {
  return {
    title,
    head: ['query', 'before', 'after'],
    rows: changes.map(({ text, before, after }) => [text, before.toFixed(3), after.toFixed(3)]),
  };
}

export function missTable({ misses }: SplitReport): ReportTable {
  return {
    title: `The first ${misses.examples.length} of ${misses.neverRetrieved + misses.rankedTooLow} misses`,
    head: ['query', 'document', 'why'],
    rows: misses.examples.map(({ queryId, documentId, rank }) => [
      queryId,
      documentId,
      rank ? `ranked too low, at ${rank}` : 'never retrieved',
    ]),
  };
}
