import { messageOf, TandemError } from './error';
import type { Filter, Scalar } from './filter';

const OPERATORS = { '=': 'eq', '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte' } as const;

const JSON_STRING = /^"([^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"$/u;

function valueOf(text: string): Scalar {
  if (JSON_STRING.test(text)) return JSON.parse(text) as string;
  if (/^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text)) return Number(text);
  return /^(true|false)$/.test(text) ? text === 'true' : text;
}

/**
 * JSON, which is not checked here, or the short form `field=value`, `field!=value`, `field>=value`. A value that reads
 * as a number is one, unless it is in double quotes.
 */
export function parseFilter(text: string): Filter {
  if (text.trimStart().startsWith('{')) {
    try {
      return JSON.parse(text) as Filter;
    } catch (cause) {
      throw new TandemError('BAD_REQUEST', `It is not valid JSON (${messageOf(cause)}).`, { cause });
    }
  }
  const [, name, operator, given] = /^(.+?)(!=|[<>]?=|[<>])(.*)$/s.exec(text) ?? [];
  if (!name) throw new TandemError('BAD_REQUEST', 'Write field=value, field>=value or the like, or JSON.');
  const [field, value] = [name.trim(), valueOf(given.trim())];
  return operator === '!='
    ? { not: { field, eq: value } }
    : { field, [OPERATORS[operator as keyof typeof OPERATORS]]: value };
}

/** The plainest way to write a filter for exactly this text, which is how a facet counts its values. */
export function textCondition(field: string, text: string): string {
  const json = JSON.stringify({ field, eq: text });
  if (/^\s*(\{|$)/.test(field)) return json;
  const short = [`${field}=${text}`, `${field}=${JSON.stringify(text)}`];
  return short.find((condition) => JSON.stringify(parseFilter(condition)) === json) ?? json;
}
