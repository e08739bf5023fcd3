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

test('a device that is missing is an error that says what to install', async () => {
  await expect(openDevice('cuda')).rejects.toThrow(/cuda device does not work here.*CUDA 13.*install\.js/);
});
