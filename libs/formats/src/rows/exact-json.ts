/** An integer that a double would round stays text, so that a long id is matched as written. */
export function exactNumber(text: string): number | string {
  return /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? text : Number(text);
}

/** Parses JSON, and reads its numbers with `exactNumber`. */
export function parseExactly(json: string): unknown {
  return JSON.parse(json, (_, value: unknown, context?: { source: string }) =>
    typeof value === 'number' ? exactNumber(context!.source) : value,
  );
}
