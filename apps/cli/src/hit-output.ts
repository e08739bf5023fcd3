import type { Explanation, Hit, SearchResult } from '@tandem/contracts';
import { note, printable } from './output';

const SNIPPET_CHARACTERS = 400;

function explanationLines({ rerank, ...sides }: Explanation): string[] {
  const lines = Object.entries(sides).map(([name, side]) => {
    const terms = 'terms' in side ? side.terms.map(({ term, score }) => [term, score] as const) : [];
    const parts = [
      ...terms,
      ...Object.entries('fields' in side ? side.fields : 'features' in side ? side.features : {}),
    ].map(([part, score]) => `${part} ${score.toFixed(2)}`);
    const standing = `score ${side.score?.toFixed(4) ?? 'none'}, rank ${side.rank ?? 'none'}`;
    return `${name}: ${standing}, adds ${side.weight.toFixed(2)} x ${side.normalised.toFixed(4)}${parts.length ? ` (${parts.join(', ')})` : ''}`;
  });
  return rerank ? [...lines, `reranked from ${rerank.rankBefore}`] : lines;
}

function hitLines({ passage = '', fields, highlights, explanation }: Hit): string[] {
  const snippet =
    passage.length > SNIPPET_CHARACTERS ? `${passage.slice(0, SNIPPET_CHARACTERS).toWellFormed()}…` : passage;
  const matched = highlights?.map(
    ({ field, start, end }) => `${field} ${start}-${end} "${fields![field].slice(start, end)}"`,
  );
  return [
    snippet,
    ...(matched?.length ? [`matches: ${matched.join(', ')}`] : []),
    ...(explanation ? explanationLines(explanation) : []),
  ];
}

export function printHits(result: SearchResult & { release: number }, offset: number): void {
  const { hits, total, method, alpha, release, corrections = [], facets = [], matched } = result;
  for (const [i, hit] of hits.entries()) {
    console.log(`${offset + i + 1}. ${printable(hit.id)}  ${hit.score.toFixed(4)}`);
    for (const line of hitLines(hit)) console.log(`   ${printable(line)}`);
  }
  for (const { field, values, other, missing } of facets) {
    const counts = [...values, { value: '(other)', count: other }, { value: '(none)', count: missing }].filter(
      ({ count }) => count,
    );
    console.log(
      printable(
        `${field}, of ${matched} keyword matches: ${counts.map(({ value, count }) => `${value} ${count}`).join(', ')}`,
      ),
    );
  }
  for (const { word, term } of corrections) note(`Searched "${term}" for "${word}".`);
  note(
    `${hits.length} of ${total} hits by ${method}${alpha === undefined ? '' : ` at alpha ${alpha}`}, release ${release}.`,
  );
}
