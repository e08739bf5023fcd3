import { isOutOfMemory, openDevice, seededRandom, upload, zeros } from '@tandem/compute';
import { Encoder, TOKEN_TABLE } from '@tandem/dense';
import { dot } from '@tandem/lists';
import { checkpointIn, MINI_LM, pretrainedFolder, tinyModel } from '@tandem/testing';
import { contrastiveBatch, contrastiveObjective, deviceRunner, EncoderTrainer, sequencesOf } from '@tandem/training';
import { softwareGpu } from '../../../tools/testing/browser';
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import pytorch from './fixtures/pytorch.json';

/** Devices beyond `cpu` are tested where TANDEM_TEST_DEVICES lists them, as .ci/run does. */
const DEVICES = ['cpu', ...(process.env.TANDEM_TEST_DEVICES?.split(',') ?? [])];

const driver = softwareGpu();
Object.assign(process.env, driver);

async function examplesOf({ tokenizer }, [queries, ...columns]) {
  const [positives, negatives] = await Promise.all(columns.map((column) => tokenizer.documents(column, 1)));
  return (await tokenizer.queries(queries)).map((query, i) => ({
    query,
    relevant: new Set(),
    positive: { ...positives[i][0], identities: [] },
    negatives: [{ ...negatives[i][0], identities: [] }],
  }));
}

async function setUp(name, checkpoint, examples, { tokensPerPass, loss = 'infonce', dropout = 0 }) {
  const device = Object.assign(typeof name === 'string' ? await openDevice(name) : name, { tokensPerPass });
  const objective = contrastiveObjective({ loss, temperature: 0.05 });
  const trainer = await EncoderTrainer.create({
    device,
    checkpoint,
    sequences: sequencesOf(examples),
    objective,
    dropout,
    random: seededRandom(1),
  });
  // The batch has room to spare, so its empty slots must be shown to change nothing.
  const batch = contrastiveBatch(examples, { batchSize: examples.length + 2, negatives: 1 });
  const gradients = async () => {
    const result = await trainer.gradients(batch);
    return {
      loss: result.loss,
      shapes: result.gradients,
      values: (await device.compile((fetched) => ({ fetched }))(result.gradients)).fetched,
    };
  };
  return { device, trainer, batch, gradients };
}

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
  const columns = pytorch.columns.map((column) => column.map((text) => text.toLowerCase()));
  const checkpoint = await checkpointIn(
    await tinyModel({ words: [...new Set(columns.flat().join(' ').match(/\w+/g)), 'unused'] }),
  );
  const examples = await examplesOf(checkpoint, columns);
  const flat = async (name, options, from = checkpoint) => {
    const { device, gradients } = await setUp(name, from, examples, options);
    const { loss, values } = await gradients();
    await device.close();
    return { loss, values };
  };
  const gap = (a, b) =>
    Math.max(
      ...Object.keys(a.values).map((name) =>
        a.values[name].reduce((most, value, i) => Math.max(most, Math.abs(value - b.values[name][i])), 0),
      ),
    );

  test('cached gradients equal those of one pass, and dropout changes them', async () => {
    const whole = await flat('cpu', { tokensPerPass: 4096 });
    expect(gap(whole, await flat('cpu', { tokensPerPass: 64 }))).toBeLessThan(1e-4);
    expect(gap(whole, await flat('cpu', { tokensPerPass: 4096, dropout: 0.1 }))).toBeGreaterThan(1e-2);
  });

  test('with dropout, the cached gradient is still the slope of the loss', async () => {
    const [name, step, options] = ['embeddings.LayerNorm.bias', 0.003, { tokensPerPass: 64, dropout: 0.1 }];
    const moved = (by) => ({
      ...checkpoint,
      weights: {
        ...checkpoint.weights,
        [name]: { shape: [32], data: checkpoint.weights[name].data.map((value, i) => value + (i ? 0 : by)) },
      },
    });
    const slope =
      ((await flat('cpu', options, moved(step))).loss - (await flat('cpu', options, moved(-step))).loss) / (2 * step);
    expect((await flat('cpu', options)).values[name][0]).toBeCloseTo(slope, 2);
  });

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

  test('a device that runs out of memory gets smaller passes and the same loss, down to one row', async () => {
    const lossWithin = async (tokens) => {
      const device = await openDevice('cpu');
      const compile = device.compile.bind(device);
      device.compile = (computation) => {
        const program = compile(computation);
        return (inputs) =>
          inputs.tokens?.shape[0] > tokens
            ? Promise.reject(new Error('vkAllocateMemory failed with VK_ERROR_OUT_OF_DEVICE_MEMORY'))
            : program(inputs);
      };
      const { trainer, batch } = await setUp(device, checkpoint, examples, { tokensPerPass: 4096 });
      return trainer.step(batch, 1e-3).finally(() => device.close());
    };
    expect(await lossWithin(100)).toBeCloseTo(await lossWithin(Infinity), 4);
    await expect(lossWithin(10)).rejects.toThrow('ran out of memory on a single text');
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
