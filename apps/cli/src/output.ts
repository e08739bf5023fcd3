import { METHODS, type Metrics, type Report } from '@tandem/contracts';
import Table from 'cli-table3';

/** Users' text must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ');
}

export function note(text: string): void {
  console.error(printable(text));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value));
}

export function printTable(head: string[], rows: (string | number)[][]): void {
  const table = new Table({ head: head.map(printable), style: { head: [], border: [], compact: true } });
  table.push(...rows.map((row) => row.map((cell) => printable(String(cell)))));
  console.log(table.toString());
}

export function printMetrics(byMethod: Record<string, Metrics>, title = 'method'): void {
  const names = Object.keys(Object.values(byMethod)[0]);
  printTable(
    [title, ...names],
    Object.entries(byMethod).map(([method, metrics]) => [method, ...names.map((name) => metrics[name].toFixed(4))]),
  );
}

const REPORTED = ['ndcg@10', 'recall@10', 'map@10'];

function signed(value: number): string {
  return (value < 0 ? '' : '+') + value.toFixed(4);
}

/** The before-and-after table: on test where there is one, since dev chose the winner and so flatters it. */
export function printReport({ splits, method, baseRelease, training }: Report): void {
  const name = splits.test ? 'test' : 'dev';
  const { before, after, live, comparison, queries } = splits[name]!;
  const row = (label: string, old: Metrics | undefined, tuned: Metrics): string[] => [
    label,
    ...REPORTED.map((metric) => `${old?.[metric].toFixed(4) ?? '     -'} -> ${tuned[metric].toFixed(4)}`),
  ];
  console.log(`Before and after, on ${queries} ${name} queries:`);
  printTable(
    ['method', ...REPORTED],
    [
      ...[...METHODS, 'oracle'].filter((label) => after[label]).map((label) => row(label, before[label], after[label])),
      row(`release (${method})`, live, after[method]),
    ],
  );
  const { gain, low, high, p } = comparison;
  console.log(
    `nDCG@10 against release ${baseRelease}: ${signed(gain)} (95% interval ${signed(low)} to ${signed(high)}, p = ${p.toPrecision(2)}).`,
  );
  if (!training) return;
  const kept = training.keptStep
    ? `kept step ${training.keptStep}`
    : 'kept the old encoder, which no checkpoint beat on dev';
  console.log(
    `Trained ${training.steps} steps on ${training.pairs} pairs (${training.device}, ${training.pairsPerSecond.toFixed(1)} pairs/s), and ${kept}.`,
  );
}
