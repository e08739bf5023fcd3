import { isOutOfMemory, openDevice, upload, zeros } from '@tandem/compute';
import { Encoder, TOKEN_TABLE } from '@tandem/dense';
import { dot } from '@tandem/lists';
import { checkpointIn, MINI_LM, pretrainedFolder } from '@tandem/testing';
import { deviceRunner } from '@tandem/training';
import { softwareGpu } from '../../../tools/testing/browser';
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import pytorch from './fixtures/pytorch.json';
import { examplesOf, setUp, tinyTraining } from './trainers';

/** Devices beyond `cpu` are tested where TANDEM_TEST_DEVICES lists them, as .ci/run does. */
const DEVICES = ['cpu', ...(process.env.TANDEM_TEST_DEVICES?.split(',') ?? [])];

const driver = softwareGpu();
Object.assign(process.env, driver);

describe.each(DEVICES)('on %s', (name) => {
  test.each([
    ['infonce', 128],
    ['symmetric', 4096],
  ])("%s has PyTorch's loss, gradients and next two steps, at %i tokens a pass", async (loss, tokensPerPass) => {
    const checkpoint = await checkpointIn(await pretrainedFolder(MINI_LM));
    const { device, trainer, batch, gradients } = await setUp(
      name,
      checkpoint,
      await examplesOf(checkpoint, pytorch.columns),
      { loss, tokensPerPass },
    );
    const expected = pytorch.steps[loss];
    const { values, shapes } = await gradients();
    expect(Object.keys(values).sort()).toEqual(Object.keys(expected.gradients).sort());
    for (const [weight, [norm, projection]] of Object.entries(expected.gradients)) {
      const width = shapes[weight].shape.at(-1);
      const rowFactor = (i) => (weight === TOKEN_TABLE ? 1 : Math.cos(Math.floor(i / width)));
      const actualNorm = Math.sqrt(values[weight].reduce((total, value) => total + value ** 2, 0));
      const actualProjection = values[weight].reduce(
        (total, value, i) => total + value * rowFactor(i) * Math.sin((i % width) + 1),
        0,
      );
      expect(Math.abs(actualNorm - norm), weight).toBeLessThan(1e-4 * norm + 1e-6);
      expect(Math.abs(actualProjection - projection), weight).toBeLessThan(2e-4 * norm + 1e-6);
    }
    for (const value of expected.losses) expect(await trainer.step(batch, 2e-5)).toBeCloseTo(value, 3);
    await device.close();
  });
});

describe('on a tiny model', async () => {
  const { checkpoint, columns, examples, flat, gap } = await tinyTraining();

  test.each(driver ? [...DEVICES, 'webgpu'] : DEVICES)('%s embeds as the serving graph does', async (name) => {
    const [device, spec] = [await openDevice(name), { precision: 'fp32', maxChunks: 9 }];
    device.tokensPerPass = 128;
    const encoders = [
      new Encoder(checkpoint, spec),
      new Encoder(checkpoint, spec, await deviceRunner(device, checkpoint)),
    ];
    const [expected, actual] = await Promise.all(
      encoders.map((encoder) => encoder.embedDocuments([...columns.flat(), ''])),
    );
    await Promise.all(encoders.map((encoder) => encoder.close()));
    await device.close();
    expect(actual.flat().map(({ vector }, i) => dot(vector, expected.flat()[i].vector, 0))).toEqual(
      expected.flat().map(() => expect.closeTo(1, 4)),
    );
  });

  test.runIf(driver)(
    'a buffer that webgpu cannot make is taken for a lack of memory, and the device goes on with its tensors',
    async () => {
      const device = await openDevice('webgpu');
      const program = device.compile(({ row }) => ({ fetched: { sums: tf.sum(tf.add(row, tf.transpose(row)), 1) } }));
      const held = await upload(device, { row: { shape: [1, 3], data: Float32Array.of(1, 2, 3) } });
      for (let time = 0; time < 2; time++) {
        await expect(program({ row: zeros([1, 30_000]) })).rejects.toSatisfy(isOutOfMemory);
        expect([...(await program(held)).fetched.sums]).toEqual([9, 12, 15]);
      }
      held.row.dispose();
      await device.close();
    },
  );

  test.runIf(driver)('webgpu has the gradients of cpu', async () => {
    const options = { tokensPerPass: 256, dropout: 0.1 };
    expect(gap(await flat('cpu', options), await flat('webgpu', options))).toBeLessThan(1e-3);
  });

  test.each(DEVICES)(
    '200 steps and 20 snapshots on %s leak no tensors, and train every layer but no unused token',
    async (name) => {
      const { device, trainer, batch } = await setUp(name, checkpoint, examples.slice(0, 2), { tokensPerPass: 4096 });
      const firstLoss = await trainer.step(batch, 1e-3);
      const tensors = tf.memory().numTensors;
      let [loss, snapshot] = [];
      for (let step = 1; step <= 200; step++) {
        loss = await trainer.step(batch, 1e-3);
        if (step % 10 === 0) snapshot = (await trainer.snapshot()).encoder;
      }
      expect(tf.memory().numTensors).toBe(tensors);
      expect(loss).toBeLessThan(firstLoss / 10);
      for (const [weight, { data }] of Object.entries(checkpoint.weights))
        expect(snapshot[weight].data, weight).not.toEqual(data);
      expect(snapshot[TOKEN_TABLE].data.slice(-32)).toEqual(checkpoint.weights[TOKEN_TABLE].data.slice(-32));
      await device.close();
    },
  );
});
