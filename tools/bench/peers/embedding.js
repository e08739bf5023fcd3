// Embeds texts with transformers.js, at whichever batch size is the faster.
import { finish, job, timed } from './job.js';
import { openEmbedder } from './transformers.js';

const embed = await openEmbedder(job.onnx, job.maxTokens);
await embed(job.texts.slice(0, 16));
const tries = [];
for (const size of [1, 8]) {
  const vectors = [];
  const [seconds] = await timed(async () => {
    for (let i = 0; i < job.texts.length; i += size) vectors.push(...(await embed(job.texts.slice(i, i + size))));
  });
  tries.push({ seconds, vectors });
}
finish({ 'transformers.js q8': tries.sort((a, b) => a.seconds - b.seconds)[0] });
