import { z } from 'zod';
import { LIMITS } from './limits';

export type Scalar = string | number | boolean;
type Bound = string | number;

/** A test of one value: an attribute, a text field, `id`, `language` or `group`. */
export interface Condition {
  field: string;
  eq?: Scalar;
  in?: Scalar[];
  gt?: Bound;
  gte?: Bound;
  lt?: Bound;
  lte?: Bound;
}

export type Filter = Condition | { and: Filter[] } | { or: Filter[] } | { not: Filter };

export const scalarSchema = z.union([z.string(), z.number(), z.boolean()]);
const listed = z.union([z.string().max(LIMITS.queryCharacters), z.number(), z.boolean()]);
const bound = z.union([z.string(), z.number()]).optional();

/** Each level has a schema of its own, so that input nested without end is refused before it can fill the stack. */
function schemaToDepth(depth: number): z.ZodType {
  if (depth === 0) return z.never(`a filter may be nested ${LIMITS.filterDepth} deep`);
  const inner = schemaToDepth(depth - 1);
  const clauses = z.array(inner).max(LIMITS.filterClauses).optional();
  const tests = { eq: scalarSchema.optional(), in: z.array(listed).max(LIMITS.filterValues).optional() };
  return z
    .strictObject({
      field: z.string().max(LIMITS.queryCharacters).optional(),
      ...tests,
      gt: bound,
      gte: bound,
      lt: bound,
      lte: bound,
      and: clauses,
      or: clauses,
      not: inner.optional(),
    })
    .refine((filter) => {
      const keys = Object.entries(filter).flatMap(([key, value]) => (value === undefined ? [] : key));
      const joins = keys.filter((key) => ['and', 'or', 'not'].includes(key));
      return joins.length ? keys.length === 1 : keys.includes('field') && keys.length > 1;
    }, 'give a field with eq, in, gt, gte, lt or lte, or else just one of and, or, not');
}

/** A filter as it is read: at most one of these is there. */
export interface Joined {
  and?: Filter[];
  or?: Filter[];
  not?: Filter;
}

export function clausesOf(filter: Filter): Filter[] {
  const { and, or, not } = filter as Joined;
  return and ?? or ?? (not ? [not] : []);
}

export function clauseCount(filter: Filter): number {
  return clausesOf(filter).reduce((count, inner) => count + clauseCount(inner), 1);
}

export const filterSchema = (schemaToDepth(LIMITS.filterDepth) as z.ZodType<Filter, Filter>).refine(
  (filter) => clauseCount(filter) <= LIMITS.filterClauses,
  `a filter may have ${LIMITS.filterClauses} clauses`,
);
