import type { DeviceName } from '@tandem/contracts';
import type * as tf from '@tensorflow/tfjs';

export interface HostTensor<Data = Float32Array | Int32Array> {
  shape: number[];
  data: Data;
}

/** Float values that stay where the device computes. Whoever receives one disposes of it. */
export interface DeviceTensor {
  shape: number[];
  dispose(): void;
}

export type Named<T> = Record<string, T>;

/** A pure function of tensors, in TensorFlow.js operations. It may depend on their shapes, but not read their values. */
export type Computation = (inputs: Named<tf.Tensor>) => {
  /** Results that come back to the host. */
  fetched?: Named<tf.Tensor>;
  /** Results that stay on the device. */
  kept?: Named<tf.Tensor>;
};

export type Program = (
  inputs: Named<HostTensor | DeviceTensor>,
) => Promise<{ fetched: Named<Float32Array>; kept: Named<DeviceTensor> }>;

export interface Device {
  name: Exclude<DeviceName, 'auto'>;
  /** How many tokens of a small encoder keep the device busy without wasting its memory. */
  tokensPerPass: number;
  compile(computation: Computation): Program;
  /** Frees every program. The device's tensors must be disposed of first. */
  close(): Promise<void>;
}

export function isHost(tensor: HostTensor | DeviceTensor): tensor is HostTensor {
  return !('dispose' in tensor);
}

export function mapNamed<A, B>(named: Named<A>, change: (value: A, name: string) => B): Named<B> {
  return Object.fromEntries(Object.entries(named).map(([name, value]) => [name, change(value, name)]));
}

/** Programs take flat names. A prefix keeps a group of tensors together. */
export function prefixed<T>(prefix: string, named: Named<T>): Named<T> {
  return Object.fromEntries(Object.entries(named).map(([name, value]) => [prefix + name, value]));
}

export function unprefixed<T>(prefix: string, named: Named<T>): Named<T> {
  const entries = Object.entries(named).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(entries.map(([name, value]) => [name.slice(prefix.length), value]));
}

export function disposeAll(tensors: Named<DeviceTensor>): void {
  for (const tensor of Object.values(tensors)) tensor.dispose();
}

export function scalar(value: number): HostTensor<Float32Array> {
  return { shape: [], data: Float32Array.of(value) };
}

export function zeros(shape: number[]): HostTensor<Float32Array> {
  return { shape, data: new Float32Array(shape.reduce((size, length) => size * length, 1)) };
}
