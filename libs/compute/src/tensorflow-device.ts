import { createRequire } from 'node:module';
import { messageOf, TandemError } from '@tandem/contracts';
import * as tf from '@tensorflow/tfjs';
import { type Device, isHost, mapNamed } from './device';

const PACKAGE = '@tensorflow/tfjs-node-gpu';

/** The package calls two functions that `node:util` no longer has. */
function loadPackage(): void {
  const require = createRequire(import.meta.url);
  const util = require('node:util') as Record<string, unknown>;
  util.isArray ??= Array.isArray;
  util.isNullOrUndefined ??= (value: unknown) => value === null || value === undefined;
  require(PACKAGE);
}

/** Runs computations eagerly on libtensorflow, which uses CUDA where it finds it. */
export function openTensorflowDevice(): Device {
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
  try {
    loadPackage();
  } catch (cause) {
    const reason = messageOf(cause).split('\n')[0];
    const message = `The tensorflow device needs ${PACKAGE}, which did not load (${reason}). Install it, or use --device cpu.`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  }
  return {
    name: 'tensorflow',
    tokensPerPass: 2048,
    compile: (computation) => async (inputs) => {
      await tf.setBackend('tensorflow');
      let fetched = {};
      const kept = tf.tidy(() => {
        const results = computation(
          mapNamed(inputs, (input) => (isHost(input) ? tf.tensor(input.data, input.shape) : (input as tf.Tensor))),
        );
        fetched = mapNamed(results.fetched ?? {}, (tensor) => tensor.dataSync());
        // A result may be an input itself, and each needs an owner of its own.
        return mapNamed(results.kept ?? {}, (tensor) => tf.clone(tensor));
      });
      return { fetched, kept };
    },
    close: async () => {},
  };
}
