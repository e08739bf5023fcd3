import { InvalidArgumentError } from 'commander';
import type { z } from 'zod';

/** Checks a flag with the API's own schema, so that a mistake is caught before anything starts. */
export function parsed<T>(schema: z.ZodType<T>, convert: (text: string) => unknown = String): (text: string) => T {
  return (text) => {
    const result = schema.safeParse(convert(text));
    if (result.success) return result.data;
    throw new InvalidArgumentError(`${result.error.issues[0].message}.`);
  };
}

export function number(text: string): number {
  return text.trim() ? Number(text) : NaN;
}

export function list(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
