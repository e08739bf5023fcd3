import { splitReport } from '@tandem/evaluation';
import { reportPage } from '@tandem/report';
import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, test } from 'vitest';

test("the page has its charts, refers to nothing, and keeps users' text as text", () => {
  const markup = '</td><script>alert(1)</script><img src="//example.invalid/x">';
  const queries = [0, 1, 2].map((i) => ({
    id: markup,
    text: markup,
    grades: new Map([
      [`d${i}`, 1],
      [markup, 1],
    ]),
  }));
  const ranked = (first) => queries.map(({ grades }, i) => ({ grades, ranking: [...first, `d${i}`] }));
  const [before, after] = [
    { static: ranked(['x']) },
    { static: ranked(['x']), ranker: ranked([]), oracle: ranked([]) },
  ];
  const segmentsOf = () => [{ kind: 'tag', name: markup }];
  const test = splitReport({
    queries,
    live: before.static,
    before,
    after,
    method: 'ranker',
    curves: [Array(101).fill(0.5)],
    segmentsOf,
  });
  const report = {
    baseRelease: 1,
    method: 'ranker',
    alpha: 0.4,
    settings: { seed: 1 },
    data: {},
    selection: {},
    splits: { test },
  };

  const page = parseDocument(reportPage('docs', 2, { ...report, gate: { verdict: 'failed', reason: markup } }));
  const tags = DomUtils.findAll(() => true, page.children);
  expect(tags.filter(({ name }) => name === 'svg')).toHaveLength(2);
  expect(tags.filter(({ name, attribs }) => name === 'script' || attribs.src || attribs.href)).toEqual([]);
  expect(DomUtils.textContent(page)).toContain(`tag: ${markup}`);
  expect(DomUtils.textContent(page)).toContain('closes 100% of the gap');
});
