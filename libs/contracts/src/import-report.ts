export const FILE_KINDS = ['documents', 'queries', 'judgments'] as const;
export type FileKind = (typeof FILE_KINDS)[number];

export interface ChangeCounts {
  added: number;
  changed: number;
  unchanged: number;
}

/** What committing an import did to its collection. */
export interface ImportChanges extends Record<FileKind, ChangeCounts> {
  /** The columns in which stored documents lost their value, and how many did. */
  erased: { column: string; documents: number }[];
}

/** Files, columns or rows that an import left out for one reason. */
export interface Skipped {
  reason: string;
  count: number;
  /** The first of them. */
  names: string[];
}

export interface ImportReport extends ImportChanges {
  skipped: Skipped[];
}

/** The report as sentences, for the terminal and the dashboard. */
export function importReportLines(collection: string, report: ImportReport): string[] {
  const total = (kind: FileKind): number => report[kind].added + report[kind].changed + report[kind].unchanged;
  return [
    `Imported ${total('documents')} documents, ${total('queries')} queries and ${total('judgments')} judgments into "${collection}".`,
    ...FILE_KINDS.filter(total).map((kind) => {
      const { added, changed, unchanged } = report[kind];
      return `${kind[0].toUpperCase()}${kind.slice(1)}: ${added} added, ${changed} changed, ${unchanged} unchanged.`;
    }),
    ...report.erased.map(({ column, documents }) => `Erased "${column}" from ${documents} of the documents.`),
    ...report.skipped.map(({ reason, count, names }) => {
      const more = count > names.length ? `, and ${count - names.length} more` : '';
      return `Skipped ${count} (${reason}): ${names.join(', ')}${more}.`;
    }),
    ...(report.skipped.length ? [] : ['Nothing was skipped.']),
  ];
}
