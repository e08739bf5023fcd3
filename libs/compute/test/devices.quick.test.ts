import { AdamW, differentiate, linear, openDevice, seededRandom, unitRows, upload, zeros } from '@tandem/compute';
import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';

const random = seededRandom(3);
const filled = (shape) => ({ shape, data: zeros(shape).data.map(() => random() - 0.5) });

const computation = ({ table, bias, ids, x }) => {
  const { value, gradients } = differentiate({ table, bias }, (weights) => {
    const rows = unitRows(tf.gather(weights.table, ids));
    const logits = linear(tf.erf(tf.add(rows, x)), weights.table, weights.bias);
    // Rows far apart in size show whether a reduction kept to its axis.
    const spread = tf.add(logits, tf.tensor([0, -300, 200, 0], [4, 1]));
    const mixed = tf.matMul(tf.softmax(logits), tf.logSoftmax(spread), true, false);
    return tf.sum(tf.mean(tf.abs(tf.transpose(mixed)), 1));
  });
  return { fetched: { value, ...gradients } };
};

test('a recorded computation gives the values and gradients that TensorFlow.js computes itself', async () => {
  const inputs = {
    table: filled([5, 3]),
    bias: filled([5]),
    x: filled([4, 3]),
    ids: { shape: [4], data: Int32Array.of(1, 4, 1, 0) },
  };
  const device = await openDevice('cpu');
  const { fetched } = await device.compile(computation)(inputs);
  await device.close();

  await tf.setBackend('cpu');
  const tensors = Object.fromEntries(
    Object.entries(inputs).map(([name, { data, shape }]) => [name, tf.tensor(data, shape)]),
  );
  for (const [name, expected] of Object.entries(computation(tensors).fetched)) {
    expect([...fetched[name]]).toEqual([...expected.dataSync()].map((value) => expect.closeTo(value, 3)));
  }
});

test('a program takes new shapes, and recording leaves no tensors behind', async () => {
  const device = await openDevice('cpu');
  const before = tf.memory().numTensors;
  const program = device.compile(({ x }) => ({ fetched: { total: tf.sum(tf.add(x, 1)) } }));
  for (const length of [2, 7, 2]) expect((await program({ x: zeros([length]) })).fetched.total[0]).toBe(length);
  expect(tf.memory().numTensors).toBe(before);
  await device.close();
});

test("AdamW's first step moves each weight by the rate, decays only matrices, and reports the unclipped norm", async () => {
  const device = await openDevice('cpu');
  const ones = (shape) => ({ shape, data: Float32Array.of(1, 1) });
  const optimiser = await AdamW.create(
    device,
    { matrix: ones([1, 2]), bias: ones([2]) },
    { weightDecay: 0.5, maxGradientNorm: 1 },
  );
  const gradients = { matrix: { shape: [1, 2], data: Float32Array.of(30, -40) }, bias: zeros([2]) };
  expect(await optimiser.step(await upload(device, gradients), 0.1)).toBeCloseTo(50);
  const { matrix, bias } = await optimiser.download();
  expect([...matrix.data, ...bias.data]).toEqual([0.85, 1.05, 1, 1].map((value) => expect.closeTo(value, 5)));
  await device.close();
});

test('AdamW, saved and resumed after every step, equals its formulas applied to each weight alone', async () => {
  const device = await openDevice('cpu');
  const shapes = { matrix: [3, 2], bias: [3], 'head.matrix': [2, 2], other: [1, 5], 'head.bias': [2] };
  const draw = () => Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [name, filled(shape)]));
  const options = { weightDecay: 0.3, maxGradientNorm: 0.5, rateFactor: (name) => (name.startsWith('head') ? 4 : 1) };
  const start = draw();
  const naive = Object.entries(start).flatMap(([name, { data }]) =>
    [...data].map((w, i) => ({ name, i, w, m: 0, v: 0 })),
  );
  let optimiser = await AdamW.create(device, start, options);
  for (let t = 1; t <= 3; t++) {
    const gradients = draw();
    const clip = Math.min(1, 0.5 / Math.hypot(...naive.map(({ name, i }) => gradients[name].data[i])));
    for (const each of naive) {
      const [g, rate] = [clip * gradients[each.name].data[each.i], 0.1 * options.rateFactor(each.name)];
      [each.m, each.v] = [0.9 * each.m + 0.1 * g, 0.999 * each.v + 0.001 * g * g];
      each.w *= shapes[each.name].length > 1 ? 1 - rate * 0.3 : 1;
      each.w -= (rate * each.m) / (1 - 0.9 ** t) / (Math.sqrt(each.v / (1 - 0.999 ** t)) + 1e-8);
    }
    await optimiser.step(await upload(device, gradients), 0.1);
    optimiser = await AdamW.resume(device, await optimiser.save(), options);
  }
  const { tensors } = await optimiser.save();
  expect(naive.map(({ name, i }) => [tensors[`weight/${name}`].data[i], tensors[`m/${name}`].data[i]])).toEqual(
    naive.map(({ w, m }) => [expect.closeTo(w, 4), expect.closeTo(m, 6)]),
  );
  await device.close();
});

test('a device that is missing is an error that says what to install', async () => {
  await expect(openDevice('cuda')).rejects.toThrow(/cuda device does not work here.*CUDA 13.*install\.js/);
});
