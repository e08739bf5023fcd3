import { isUtf8 } from 'node:buffer';
import type { ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import { parseExactly } from './exact-json';

type Reader = (value: unknown) => unknown;

const NANOS_IN = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
const NANOS_A_SECOND = 1_000_000_000n;

/** Text if the bytes are text, and else hexadecimal. */
function bytesText(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString(isUtf8(bytes) && bytes.every((byte) => byte >= 9) ? 'utf8' : 'hex');
}

function mapValues(object: object, read: (value: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, read(value, key)]));
}

function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return bytesText(value);
  return Array.isArray(value) ? value.map(plain) : mapValues(value, plain);
}

/** A number if a double holds it exactly, and else its digits as text. */
function decimal(stored: Uint8Array | bigint | number, scale: number): unknown {
  const unscaled =
    stored instanceof Uint8Array
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${Buffer.from(stored).toString('hex')}`))
      : BigInt(stored);
  if (scale === 0) return plain(unscaled);
  const digits = `${unscaled < 0 ? -unscaled : unscaled}`.padStart(scale + 1, '0');
  const text = `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`.replace(/\.?0*$/, '');
  const isExact = digits.replace(/^0+|0+$/g, '').length <= 15 && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
  return isExact ? Number(text) : text;
}

/** The shortest decimal that is stored as this float: 19.99, and not 19.989999771118164. */
function shortest(value: number, fewestDigits: number, storedAs: (written: number) => number): number {
  for (let digits = fewestDigits; digits <= 9; digits++) {
    const written = Number(value.toPrecision(digits));
    if (storedAs(written) === value) return written;
  }
  return value;
}

/** ISO 8601. An instant has milliseconds and a Z, as JSON has it. A local time has only the digits that it needs. */
function timestamp(nanos: bigint, isInstant: boolean): string {
  const fraction = ((nanos % NANOS_A_SECOND) + NANOS_A_SECOND) % NANOS_A_SECOND;
  const whole = new Date(Number((nanos - fraction) / NANOS_IN.MILLIS)).toISOString().slice(0, -'.000Z'.length);
  const digits = `${fraction}`.padStart(9, '0').replace(/0+$/, '');
  return isInstant ? `${whole}.${digits.padEnd(3, '0')}Z` : `${whole}${digits && '.'}${digits}`;
}

/** For what hyparquet converts itself: JSON, dates, INT96 and the times inside a variant. */
export const PARSERS: Partial<ParquetParsers> = {
  jsonFromBytes: (bytes) => parseExactly(new TextDecoder().decode(bytes)),
  dateFromDays: (days) => new Date(days * 86_400_000).toISOString().split('T')[0],
  timestampFromMilliseconds: (millis) => timestamp(millis * NANOS_IN.MILLIS, true),
  timestampFromMicroseconds: (micros) => timestamp(micros * NANOS_IN.MICROS, true),
  timestampFromNanoseconds: (nanos) => timestamp(nanos, true),
};

/** Reads the stored form of a decimal or a time, which hyparquet would round, or leave as a bare count. */
function exactReader({ converted_type: old, logical_type: logical, scale = 0 }: SchemaElement): Reader | undefined {
  if (old === 'DECIMAL' || logical?.type === 'DECIMAL') {
    const places = logical?.type === 'DECIMAL' ? logical.scale : scale;
    return (value) => decimal(value as Uint8Array | bigint | number, places);
  }
  const time = logical?.type === 'TIME' || logical?.type === 'TIMESTAMP' ? logical : undefined;
  const [kind, unit] = time ? [time.type, time.unit] : (old?.split('_') ?? []);
  if (kind !== 'TIME' && kind !== 'TIMESTAMP') return undefined;
  const nanosOf = (value: unknown): bigint => BigInt(value as bigint) * NANOS_IN[unit as keyof typeof NANOS_IN];
  if (kind === 'TIME') return (value) => timestamp(nanosOf(value), false).split('T')[1];
  return (value) => timestamp(nanosOf(value), time?.isAdjustedToUTC ?? true);
}

function leafReader(element: SchemaElement): Reader {
  const exact = exactReader(element);
  if (exact) {
    element.converted_type = element.logical_type = undefined;
    return exact;
  }
  if (element.type === 'FLOAT') return (value) => shortest(value as number, 6, Math.fround);
  if (element.logical_type?.type === 'FLOAT16') return (value) => shortest(value as number, 3, Math.f16round);
  return plain;
}

function itemReader(node: SchemaTree): Reader {
  const { element, children } = node;
  if (children.length === 0) return leafReader(element);
  if (element.logical_type?.type === 'VARIANT') return plain;
  if (isListLike(node)) return valueReader(children[0].children[0] ?? children[0]);
  if (isMapLike(node)) {
    const [key, value] = children[0].children;
    if (key.element.type === 'BYTE_ARRAY') key.element.converted_type ??= 'UTF8';
    const read = valueReader(value);
    return (map) => mapValues(map as object, read);
  }
  const readers = new Map(children.map((child) => [child.element.name, valueReader(child)]));
  return (struct) => mapValues(struct as object, (value, name) => readers.get(name)!(value));
}

/**
 * Turns what hyparquet reads for a schema node into the values that were written. It takes from the schema the
 * annotations that it applies itself, so it must be made before any row is read.
 */
export function valueReader(node: SchemaTree): Reader {
  const readItem = itemReader(node);
  const read: Reader = (value) => {
    if (value === null || value === undefined) return null;
    return Array.isArray(value) ? value.map(read) : readItem(value);
  };
  return read;
}
