import { type EncoderSpec, type Grades, idsOf } from '@tandem/contracts';
import { aggregatorFor, type Checkpoint, Encoder, segmentOf, VectorIndex } from '@tandem/dense';
import { ndcgAt10 } from '@tandem/evaluation';
import { mean } from '@tandem/lists';

/** Held-out queries with the documents that compete for them: a small stand-in for the corpus. */
export interface Pool {
  queries: { text: string; grades: Grades }[];
  documents: { id: string; text: string }[];
}

/** The checkpoint's nDCG@10 on the pool, encoded as it would be served. */
export async function scoreOnPool(
  checkpoint: Checkpoint,
  spec: Pick<EncoderSpec, 'precision' | 'maxChunks'>,
  { queries, documents }: Pool,
): Promise<number> {
  const encoder = new Encoder(checkpoint, spec);
  try {
    const index = new VectorIndex(encoder.width);
    index.addVectors(segmentOf(idsOf(documents), await encoder.embedDocuments(documents.map(({ text }) => text))));
    for (const { id } of documents) index.set(id, [id]);
    const vectors = await encoder.embedQueries(queries.map(({ text }) => text));
    const results = await index.topK(
      vectors.map((vector) => ({ vector, aggregate: aggregatorFor('concat', [], vector) })),
      10,
    );
    return mean(results.map((hits, i) => ndcgAt10(idsOf(hits), queries[i].grades)));
  } finally {
    await encoder.close();
  }
}
