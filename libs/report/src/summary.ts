import { type Comparison, type Report, signed, type SplitReport } from '@tandem/contracts';
import { indexChangeLines } from './index-change';

/** The split that a report shows: test where there is one, and else dev. A run without real judgments has neither. */
export function shownSplit({ splits }: Report): (SplitReport & { name: string }) | undefined {
  return splits.test ? { ...splits.test, name: 'test' } : splits.dev && { ...splits.dev, name: 'dev' };
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function pValue(p: number): string {
  return p < 0.001 ? '<0.001' : p.toFixed(3);
}

function gainText({ gain, low, high, p }: Comparison): string {
  return `${signed(gain)} (95% interval ${signed(low)} to ${signed(high)}, p ${pValue(p).replace(/^(?!<)/, '= ')})`;
}

function closed(share: number): string {
  return share < 0 ? 'none' : percent(share);
}

function resultLines(report: Report, split: SplitReport & { name: string }): (string | undefined | false)[] {
  const { comparison, encoder, gapClosed, gapClosedWithoutMemory: plain, misses, unjudgedShare } = split;
  return [
    `nDCG@10 against release ${report.baseRelease}: ${gainText(comparison)}, on ${split.queries} ${split.name} queries${split.name === 'test' ? ', which the gate does not see' : ''}.`,
    encoder && encoder.gain !== 0 && `The encoder alone: ${gainText(encoder)}.`,
    gapClosed !== undefined &&
      `${report.method} closes ${closed(gapClosed)} of the gap from static to the oracle${plain === undefined ? '' : `, and ${closed(plain)} without its memory`}.`,
    `Relevant documents outside the top 10: ${misses.rankedTooLow} ranked too low, ${misses.neverRetrieved} never retrieved.`,
    `Nobody judged ${percent(unjudgedShare)} of the top 10 hits, which count as not relevant.`,
  ];
}

/** The report in sentences. */
export function summaryLines(report: Report): string[] {
  const { training, data, settings } = report;
  const split = shownSplit(report);
  const source = data.synthetic === 'llm' ? 'a language model wrote' : 'were made from the corpus';
  const kept = training?.keptStep ? `kept step ${training.keptStep}` : 'kept the old encoder, which no checkpoint beat';
  return [
    ...(report.index ? indexChangeLines(report.index) : []),
    ...(split
      ? resultLines(report, split)
      : ['The gain is unproven: the collection has no real judgments to measure it on.']),
    data.synthetic &&
      `The ${data.queries.encoder + data.queries.fusion} training queries are synthetic: ${data.synthetic === 'llm' ? `${source} them` : `they ${source}`}.`,
    training &&
      `Trained ${training.steps} steps on ${training.pairs} pairs (${training.device}, ${training.pairsPerSecond.toFixed(1)} pairs/s), and ${kept}.`,
    `${'seed' in settings ? `Seed ${settings.seed}, documents` : 'Documents'} as of write ${data.seq}, judgments ${data.judgments}.`,
  ].filter((line) => typeof line === 'string');
}
