import * as tf from '@tensorflow/tfjs';
import { type Attributes, Graph } from './graph';

/** A value in the graph, or numbers that the computation wrote itself. */
type Entry = { value: string; shape: number[] } | { numbers: Float32Array | Int32Array };

/** A TensorFlow.js backend that holds no data: each of its tensors stands for a value in an ONNX graph. */
export class RecordingBackend extends tf.KernelBackend {
  graph = new Graph();
  /** Whether the provider has FusedMatMul, which multiplies by a transpose without making it. */
  fusesTransposes = true;
  private readonly entries = new WeakMap<object, Entry>();

  tensor(value: string, shape: number[], dtype: tf.DataType = 'float32'): tf.TensorInfo {
    return { dataId: this.remember({ value, shape }), shape, dtype };
  }

  /** The same data under another shape. A Reshape node is added only if something reads it. */
  view(source: tf.TensorInfo, shape: number[]): tf.TensorInfo {
    return { dataId: this.remember(this.entries.get(source.dataId)!), shape, dtype: source.dtype };
  }

  /** Adds a node whose inputs are tensors or graph values. */
  emit(operator: string, inputs: (tf.TensorInfo | string)[], shape: number[], attributes?: Attributes): tf.TensorInfo {
    const values = inputs.map((input) => (typeof input === 'string' ? input : this.valueOfTensor(input)));
    return this.tensor(this.graph.node(operator, values, attributes), shape);
  }

  valueOfTensor(tensor: tf.TensorInfo): string {
    const { graph } = this;
    const entry = this.entries.get(tensor.dataId)!;
    if ('value' in entry) {
      if (tf.util.arraysEqual(entry.shape, tensor.shape)) return entry.value;
      return graph.node('Reshape', [entry.value, graph.integers(tensor.shape)]);
    }
    if (tensor.shape.length === 0 || !this.isFilledWith(tensor, entry.numbers[0])) {
      return graph.constant(entry.numbers, tensor.shape);
    }
    return graph.node('Expand', [graph.constant(entry.numbers.slice(0, 1), []), graph.integers(tensor.shape)]);
  }

  isFilledWith(tensor: tf.TensorInfo, number: number): boolean {
    const entry = this.entries.get(tensor.dataId)!;
    return 'numbers' in entry && entry.numbers.every((each: number) => each === number);
  }

  private remember(entry: Entry): object {
    const dataId = {};
    this.entries.set(dataId, entry);
    return dataId;
  }

  override write(numbers: tf.backend_util.BackendValues): object {
    return this.remember({ numbers: numbers as Float32Array | Int32Array });
  }

  // Entries are garbage-collected with their tensors, so there are no references to count.
  override disposeData = (): boolean => true;
  override incRef = (): void => {};
  override refCount = (): number => 1;
  override numDataIds = (): number => 0;
  override memory = (): { unreliable: boolean } => ({ unreliable: true });
  override dispose = (): void => {};
  override floatPrecision = (): 32 => 32;
}
