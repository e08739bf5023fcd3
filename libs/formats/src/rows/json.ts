import { JSONParser, TokenType } from '@streamparser/json';
import { messageOf, TandemError } from '@tandem/contracts';
import { badInput, linesOf, MAX_ROW_CHARACTERS, startOf, textOf } from '../text';
import { exactNumber, parseExactly } from './exact-json';
import { objectRow, type Row } from './row';

export async function* jsonLinesRows(path: string): AsyncGenerator<Row, void> {
  for await (const { text, place } of linesOf(path)) {
    let value: unknown;
    try {
      // Plain parsing is several times faster, and serves unless the line may hold such an integer.
      value = /[:,[]\s*-?\d{16}/.test(text) ? parseExactly(text) : JSON.parse(text);
    } catch (error) {
      throw badInput(place, `the line is not valid JSON (${messageOf(error)}).`);
    }
    yield objectRow(value, place);
  }
}

/** An array of objects, or an object that holds one such array. JSON Lines under this extension is read as such. */
export async function* jsonRows(path: string): AsyncGenerator<Row, void> {
  const start = (await startOf(path)).trimStart();
  const isOneRecord = /^\{.*\}\s*$/.test(start) && !/\[\s*\{/.test(start);
  if (isOneRecord || /^\{.*\}\s*\n\s*\{/.test(start)) return yield* jsonLinesRows(path);

  const parser = new JSONParser({ paths: [start.startsWith('[') ? '$.*' : '$.*.*'], keepStack: false });
  Object.assign((parser as unknown as { tokenizer: object }).tokenizer, { parseNumber: exactNumber });
  const rows: Row[] = [];
  const lists = new Set<unknown>();
  let [line, rowLine, held] = [1, 1, 0];
  let depth = 0;
  parser.onToken = ({ token, value }) => {
    if (token > TokenType.RIGHT_BRACKET) return;
    if (value === '{' && depth === (start.startsWith('[') ? 1 : 2)) rowLine = line;
    depth += value === '{' || value === '[' ? 1 : -1;
  };
  parser.onValue = ({ value, key, stack }) => {
    held = 0;
    if (typeof key !== 'number' || (stack.length > 1 && typeof value !== 'object')) return;
    if (lists.add(stack.at(-1)?.key).size > 1) throw badInput(path, 'the object holds more than one list of records.');
    rows.push(objectRow(value, `${path}:${typeof value === 'object' ? rowLine : line}`));
  };
  try {
    for await (const piece of textOf(path)) {
      for (const text of piece.split(/(?<=\n)/)) {
        if (text.trim() || !parser.isEnded) parser.write(text);
        if (text.endsWith('\n')) line++;
      }
      if ((held += piece.length) > MAX_ROW_CHARACTERS) throw badInput(`${path}:${rowLine}`, 'the record is too long.');
      yield* rows.splice(0);
    }
    if (!parser.isEnded) parser.end();
  } catch (error) {
    throw error instanceof TandemError
      ? error
      : badInput(`${path}:${line}`, `this is not valid JSON (${messageOf(error)}).`);
  }
  if (lists.size === 0) throw badInput(path, 'expected an array of objects, or one object on each line.');
}
