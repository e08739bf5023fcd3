import { openDevice } from '@tandem/compute';
import { expect, test } from 'vitest';
import { setUp, tinyTraining } from './trainers';

const { checkpoint, examples, flat, gap } = await tinyTraining();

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
