import { openDevice, seededRandom } from '@tandem/compute';
import { ALPHAS } from '@tandem/fusion';
import * as qdap from '@tandem/qdap';
import { afterAll, expect, test } from 'vitest';

const device = await openDevice('cpu');
afterAll(() => device.close());

const row = (values) => ({ shape: [1, values.length], data: Float32Array.from(values) });

test('the loss has its worked value', async () => {
  const program = device.compile(({ logits, targets }) => ({ fetched: { loss: qdap.qdapLoss(logits, targets) } }));
  const { fetched } = await program({
    logits: row([0, 0, 1, 0, 0]),
    targets: row(qdap.qdapTarget([0, 0.5, 1, 1, 0.6309], 1)),
  });
  expect(fetched.loss[0]).toBeCloseTo(0.323718, 5);
});

test('decoding takes the peak, where the mean of the target would mislead', () => {
  const target = qdap.qdapTarget(
    ALPHAS.map((alpha) => Number(alpha >= 0.8)),
    1,
  );
  expect(target.reduce((mean, share, i) => mean + share * ALPHAS[i], 0)).toBeCloseTo(0.605, 3);
  expect(qdap.mostLikelyAlpha(target)).toBe(0.8);
});

test('the folded, stored head is the linear layer followed by a convolution of width 7', async () => {
  const random = seededRandom(1);
  const head = qdap.initialHead(4);
  for (const { data } of Object.values(head)) data.set(data.map(() => random() - 0.5));
  const vector = Float32Array.of(0.5, -0.5, 0.1, 0.7);
  const bins = ALPHAS.map((_, bin) =>
    vector.reduce((total, x, i) => total + x * head['head.weight'].data[bin * 4 + i], head['head.bias'].data[bin]),
  );
  const expected = bins.map((_, bin) =>
    head['head.kernel'].data.reduce((total, tap, t) => total + tap * (bins[bin + t - 3] ?? 0), 0),
  );
  const predictor = qdap.decodePredictor(qdap.encodePredictor(await qdap.headFolder(device)(head)));
  expect(qdap.alphaLogits(predictor, vector)).toEqual(expected.map((logit) => expect.closeTo(logit, 4)));
});
