import { idsOf } from '@tandem/contracts';
import { clientOf, Home, UNRELATED_DOCUMENTS } from '@tandem/testing';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';

const collection = 'sample';
const home = new Home();
let [up, api, report] = [];

beforeAll(async () => {
  up = home.spawn('up', '--sample', '--port', '0');
  await vi.waitFor(() => expect(up.output.stdout).toContain('listening'), { timeout: 890_000, interval: 500 });
  api = clientOf(/http:\/\/[^/]+/.exec(up.output.stdout)[0], home.key);
  report = (await home.json('releases', collection)).releases[1].report;
}, 900_000);
afterAll(() => up.stop());

test('the sample is tuned with a pretrained model, and its release beats what it replaces', () => {
  expect(up.output.stdout).toMatch(/Before and after[^]*Release 2 is live/);
  const { after, before, comparison } = report.splits.test;
  expect(Math.min(comparison.gain, after.dense['ndcg@10'] - before.dense['ndcg@10'])).toBeGreaterThan(0);
});

test("the ranker's held-out score agrees with its dev score, within their intervals", () => {
  const { score, queries } = report.selection.ranker;
  const { low, high } = report.splits.dev.tests.ranker;
  // Each interval narrows with the root of its number of queries.
  const reach = ((high - low) / 2) * Math.sqrt(report.splits.dev.queries / queries);
  expect(score).toSatisfy((value) => value + reach >= low && value - reach <= high);
});

test('unrelated documents cost the ranker no more than they cost static', async () => {
  const measure = async () => {
    const { methods } = await api.evaluate.query({ collection, methods: ['static', 'ranker'] });
    const { hits } = await api.search.query({ collection, query: 'the roof windows stay shut', method: 'ranker' });
    return { static: methods.static['ndcg@10'], ranker: methods.ranker['ndcg@10'], first: hits[0].id };
  };
  const before = await measure();
  await api.documents.upsert.mutate({ collection, documents: UNRELATED_DOCUMENTS });
  onTestFinished(() => api.documents.delete.mutate({ collection, ids: idsOf(UNRELATED_DOCUMENTS) }));
  const after = await measure();
  expect(before.ranker - after.ranker).toBeLessThanOrEqual(before.static - after.static + 0.005);
  expect(after.first).toBe(before.first);
});

test('the audit doubts few of the right labels, and puts a wrong one among the first', async () => {
  const suspects = async () => (await api.judgments.audit.query({ collection, limit: 256 })).items;
  expect((await suspects()).length).toBeLessThan(20);
  const { id: queryId } = await api.judgments.find.query({ collection, query: 'the roof windows stay shut' });
  const pair = { queryId, documentId: 'hub-firmware' };
  const queries = [{ id: queryId, text: 'the roof windows stay shut' }];
  await api.judgments.upsert.mutate({ collection, queries, judgments: [{ ...pair, grade: 1 }] });
  onTestFinished(() => api.judgments.delete.mutate({ collection, judgments: [pair] }));
  expect((await suspects()).slice(0, 5)).toContainEqual(expect.objectContaining({ ...pair, suggested: 0 }));
});
