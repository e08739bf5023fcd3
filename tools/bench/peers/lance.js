import * as lancedb from '@lancedb/lancedb';
import { FixedSizeList, Field, Float32, makeData, makeVector, Table, Utf8, vectorFromArray } from 'apache-arrow';

/** Arrow columns, which load much faster than rows. */
export async function createTable(folder, { ids, texts, vectors }) {
  const columns = { id: vectorFromArray(ids, new Utf8()), text: vectorFromArray(texts, new Utf8()) };
  if (vectors) {
    const type = new FixedSizeList(vectors.length / ids.length, new Field('item', new Float32(), true));
    const child = makeData({ type: new Float32(), data: vectors });
    columns.vector = makeVector(makeData({ type, length: ids.length, child }));
  }
  const table = await (await lancedb.connect(folder)).createTable('documents', new Table(columns));
  await table.createIndex('text', { config: lancedb.Index.fts({ withPosition: false }) });
  if (vectors)
    await table.createIndex('vector', { config: lancedb.Index.hnswSq({ distanceType: 'cosine', numPartitions: 1 }) });
  return table;
}

/** Full text and HNSW, fused by reciprocal rank. */
export async function openHybrid(folder, columns) {
  const table = await (await lancedb.connect(folder)).openTable('documents');
  const reranker = await lancedb.rerankers.RRFReranker.create();
  return (text, vector) =>
    table
      .query()
      .fullTextSearch(text)
      .nearestTo(vector)
      .distanceType('cosine')
      .rerank(reranker)
      .select(columns)
      .limit(10)
      .toArray();
}
