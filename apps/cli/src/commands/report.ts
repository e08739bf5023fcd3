import { writeFile } from 'node:fs/promises';
import { type Gate, type Report, TandemError } from '@tandem/contracts';
import { changeTable, methodTable, reportPage, type ReportTable, segmentTable } from '@tandem/report';
import { selectionTable, shownSplit, summaryLines, verdictLine } from '@tandem/report';
import { note, printable, printJson, printTable } from '../output';
import { withSession } from '../session';

const SHOWN_CHANGES = 5;

function print({ title, head, rows }: ReportTable): void {
  if (rows.length === 0) return;
  console.log(`${title}:`);
  printTable(head, rows);
}

export function printVerdict(gate: Gate): void {
  console.log(printable(verdictLine(gate)));
}

/** The verdict leads. It also closes, since a terminal shows the end of a long text. */
export function printReport(report: Report, moreTables: ReportTable[] = []): void {
  printVerdict(report.gate);
  moreTables.forEach(print);
  const split = shownSplit(report);
  if (split) [methodTable(report, split), segmentTable(split)].forEach(print);
  for (const line of summaryLines(report)) console.log(printable(line));
  if (split) printVerdict(report.gate);
}

export async function writeReportPage(file: string, ...page: Parameters<typeof reportPage>): Promise<void> {
  await writeFile(file, reportPage(...page));
  note(`Wrote the report to ${file}.`);
}

export async function reportCommand(
  collection: string,
  asked: number | undefined,
  { json, html }: { json?: boolean; html?: string },
): Promise<void> {
  const releases = await withSession({ trainer: false }, ({ api }) => api.releases.list.query({ collection }));
  const { number, report } = releases.findLast((release) => !asked || release.number === asked) ?? {};
  if (!number) throw new TandemError('NOT_FOUND', `"${collection}" has no release ${asked}.`);
  if (!report)
    throw new TandemError(
      'NOT_FOUND',
      `Release ${number} has no report: only tandem tune and tandem configure make one.`,
    );
  if (html) await writeReportPage(html, collection, number, report);
  if (json) return printJson({ release: number, report });
  if (html) return printVerdict(report.gate);
  const { wins = [], losses = [] } = shownSplit(report) ?? {};
  printReport(report, [
    selectionTable(report),
    changeTable('Largest wins', wins.slice(0, SHOWN_CHANGES)),
    changeTable('Largest losses', losses.slice(0, SHOWN_CHANGES)),
  ]);
}
