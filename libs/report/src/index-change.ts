import { fieldNames, type IndexChange, type IndexSpec } from '@tandem/contracts';

const LABELS = { fields: 'Fields', language: 'Language', model: 'Model', analysis: 'Analysis version' };

/** What a configure run changes, and what that costs. */
export function indexChangeLines({ changes, dropped, texts }: IndexChange): string[] {
  const lines = changes.map(({ setting, from, to }) => `${LABELS[setting]}: ${from} -> ${to}.`);
  if (texts) lines.push(`Texts embedded: ${texts.embedded}. Taken from another index: ${texts.reused}.`);
  if (dropped.length) {
    const lost = new Intl.ListFormat('en-GB').format(dropped);
    lines.push(
      `What was tuned for the old index is not carried over: ${lost}. Run tandem tune once the new one is live.`,
    );
  }
  return lines;
}

/** Each release's fields, language and model, for a list of releases. Undefined where they all have the same. */
export function indexLabels(releases: readonly { spec: IndexSpec }[]): string[] | undefined {
  const labels = releases.map(
    ({ spec }) => `${fieldNames(spec).join(', ')}; ${spec.lexical.language}; ${spec.encoder?.name ?? 'no model'}`,
  );
  return new Set(labels).size > 1 ? labels : undefined;
}
