import { createReadStream } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { LIMITS, messageOf, TandemError } from '@tandem/contracts';

/** A row is held in memory whole, so a file that never ends one is refused. */
export const MAX_ROW_CHARACTERS = 16 * 2 ** 20;

/** `place` is a file, or a file and a line: `corpus.jsonl:12`. */
export function badInput(place: string, problem: string): TandemError {
  return new TandemError('BAD_REQUEST', `${place}: ${problem}`);
}

const CAUSES = new Map([
  ['ENOENT', 'no such file or folder.'],
  ['EISDIR', 'this is a folder, where a file was expected.'],
  ['ERR_ENCODING_INVALID_ENCODED_DATA', 'the text is not UTF-8. Save the file as UTF-8.'],
  ['Z_DATA_ERROR', 'the file is damaged, or is not gzip despite its name.'],
  ['Z_BUF_ERROR', 'the gzip file is cut short.'],
]);

export function unreadable(path: string, error: unknown): TandemError {
  if (error instanceof TandemError) return error;
  return badInput(path, CAUSES.get((error as NodeJS.ErrnoException).code ?? '') ?? messageOf(error));
}

/** In lower case, without the dot, and ignoring `.gz`. */
export function extensionOf(path: string): string {
  return extname(path.replace(/\.gz$/i, '')).slice(1).toLowerCase();
}

/** A file's text, a piece at a time, without a byte-order mark, and with every line ending as `\n`. */
export async function* textOf(path: string): AsyncGenerator<string> {
  const file = createReadStream(path);
  const gunzip = /\.gz$/i.test(path) ? pipeline(file, createGunzip({ chunkSize: 2 ** 16 }), () => {}) : undefined;
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let [held, size] = ['', 0];
  try {
    for await (const chunk of (gunzip ?? file) as AsyncIterable<Buffer>) {
      if (gunzip && (size += chunk.length) > Math.max(LIMITS.requestBytes, LIMITS.decompression * gunzip.bytesWritten))
        throw badInput(
          path,
          `it unpacks to over ${LIMITS.decompression} times its size. If that is right, unpack it first.`,
        );
      const text = held + decoder.decode(chunk, { stream: true });
      held = text.endsWith('\r') ? '\r' : '';
      yield text.slice(0, text.length - held.length).replace(/\r\n?/g, '\n');
    }
    yield decoder.decode();
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    file.destroy();
  }
}

/** The first piece of a file: enough to tell its layout. */
export async function startOf(path: string): Promise<string> {
  for await (const text of textOf(path)) return text;
  return '';
}

/** The lines that are not blank. */
export async function* linesOf(path: string): AsyncGenerator<{ text: string; place: string }> {
  let pending = '';
  let number = 1;
  for await (const piece of textOf(path)) {
    const lines = piece.split('\n');
    lines[0] = pending + lines[0];
    if (lines[0].length > MAX_ROW_CHARACTERS)
      throw badInput(`${path}:${number}`, `the line is over ${MAX_ROW_CHARACTERS} characters long.`);
    pending = lines.pop()!;
    for (const text of lines) {
      if (text.trim()) yield { text, place: `${path}:${number}` };
      number++;
    }
  }
  if (pending.trim()) yield { text: pending, place: `${path}:${number}` };
}
