import { Encoder, folderFiles, loadCheckpoint } from '@tandem/dense';
import { dot, mean, sampleOf, sum } from '@tandem/lists';
import { type DataSet, modelFolder, ONNX_MODEL } from '../data-set';
import { printRace, timed } from '../measure';
import { peer } from '../peer';

const TEXTS = 400;

type Results = Record<string, { seconds: number; vectors: ArrayLike<number>[] }>;

/** One vector a text, cut at the model's limit. Quality is the mean cosine with sentence-transformers' vector. */
export async function embedding(set: DataSet): Promise<void> {
  const texts = sampleOf((await set.data()).texts.filter(Boolean), TEXTS).sort((a, b) => a.length - b.length);
  const model = await modelFolder();
  const checkpoint = await loadCheckpoint(await folderFiles(model));
  const tokens = sum((await checkpoint.tokenizer.documents(texts, 1)).map(([chunk]) => chunk.tokens.length));
  const encoder = new Encoder(checkpoint, { precision: 'int8', maxChunks: 1 });
  await encoder.embedDocuments(sampleOf(texts, 100));
  const [ms, chunks] = await timed(() => encoder.embedDocuments(texts));
  await encoder.close();
  const job = { texts, model, onnx: ONNX_MODEL, maxTokens: checkpoint.config.maxTokens };
  const results: Results = {
    Tandem: { seconds: ms / 1000, vectors: chunks.map(([{ vector }]) => vector) },
    ...peer<Results>('embedding.py', job),
    ...peer<Results>('embedding.js', job),
  };
  const exact = results['sentence-transformers'].vectors.map((vector) => Float32Array.from(vector));
  const [tandem, ...peers] = Object.entries(results).map(([name, { seconds, vectors }]) => ({
    name,
    value: tokens / seconds,
    quality: `cosine ${mean(vectors.map((vector, i) => dot(exact[i], Float32Array.from(vector), 0))).toFixed(3)}`,
  }));
  printRace('Embedding', 'tokens/s', tandem, peers);
}
