import { messageOf, TandemError } from './error';
import type { Filter, Scalar } from './filter';

const OPERATORS = { '=': 'eq', '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte' } as const;

function valueOf(text: string): Scalar {
  if (/^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text)) return Number(text);
  return /^(true|false)$/.test(text) ? text === 'true' : text;
}

/**
 * JSON, which is not checked here, or the short form `field=value`, `field!=value`, `field>=value`. A value that reads
 * as a number is one.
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
