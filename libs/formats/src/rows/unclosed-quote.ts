interface Table {
  delimiter: string;
  /** How many cells the row before this one has. */
  width: number;
}

/** `SKU-104` and `sku-7` have one shape. */
function shapeOf(cell: string): string {
  return cell
    .trim()
    .replace(/\p{L}+/gu, 'a')
    .replace(/\d+/g, '9');
}

/**
 * Whether the lines of a quoted cell are really rows. That is still valid CSV when a later row's cell ends in a quote,
 * as `27"` does, so it takes evidence: each line must fill the table, and read more like a row than like prose.
 */
function holdsRows(cells: string[], at: number, { delimiter, width }: Table): boolean {
  const [first, ...later] = cells[at]
    .split('\n')
    .filter((line, i) => i === 0 || line.trim())
    .map((line) => line.split(delimiter));
  if (later.length === 0) return false;
  later.at(-1)!.push(...cells.slice(at + 1));
  const columnsAfter = width - at - 1;
  if (first.length <= columnsAfter || later.some(({ length }) => length !== width)) return false;

  // Prose has a space after its commas.
  const isProse = later.some((row) => row.some((cell) => cell.startsWith(' ')));
  const endsInInches = /\d$/.test(cells[at]);
  const opening = [...cells.slice(0, at), '', ...first.slice(first.length - columnsAfter)].slice(0, width);
  const sharesNumbering = opening
    .map(shapeOf)
    .some((shape, column) => shape.includes('9') && later.every((row) => shapeOf(row[column]) === shape));
  if (sharesNumbering) return endsInInches || !isProse;
  const delimiters = later.length * (width - 1);
  const mayBeNumber = delimiters === 1 && /\d,\d/.test(later[0].join(delimiter));
  return !isProse && (endsInInches ? !mayBeNumber : delimiters > 3);
}

/** Whether a record runs over several lines only because a quote was left open until another row's stray quote. */
export function hasUnclosedQuote({ record, raw }: { record: string[]; raw: string }, table: Table): boolean {
  return record.some((cell, at) => {
    if (!cell.includes('\n')) return false;
    const isProperlyQuoted = raw.includes(`"${cell.replaceAll('"', '""')}"`);
    return !isProperlyQuoted || holdsRows(record, at, table);
  });
}
