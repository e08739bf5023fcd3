import * as tf from '@tensorflow/tfjs';
import type { RecordingBackend } from './recording-backend';

type Info = tf.TensorInfo;
type Axes = number | number[];

/** Writes one TensorFlow.js kernel as ONNX nodes. */
type Kernel = (backend: RecordingBackend, inputs: never, attributes: never) => Info;

function unary(operator: string): Kernel {
  return (backend, { x }: { x: Info }) => backend.emit(operator, [x], x.shape);
}

function binary(operator: string): Kernel {
  return (backend, { a, b }: { a: Info; b: Info }) => ({
    ...backend.emit(operator, [a, b], tf.backend_util.assertAndGetBroadcastShape(a.shape, b.shape)),
    dtype: a.dtype,
  });
}

function reduction(operator: string): Kernel {
  return (backend, { x }: { x: Info }, { axis, keepDims }: { axis: Axes; keepDims: boolean }) => {
    const axes = tf.util.parseAxisParam(axis, x.shape);
    if (axes.length === 0) return backend.view(x, x.shape);
    const kept = x.shape.map((length, i) => (axes.includes(i) ? 1 : length));
    const reduced = backend.emit(operator, [x, backend.graph.integers(axes)], kept);
    return keepDims
      ? reduced
      : backend.view(
          reduced,
          x.shape.filter((_, i) => !axes.includes(i)),
        );
  };
}

/** The gradient of a sum multiplies by a tensor of ones, only to broadcast. */
function multiply(backend: RecordingBackend, { a, b }: { a: Info; b: Info }): Info {
  const shape = tf.backend_util.assertAndGetBroadcastShape(a.shape, b.shape);
  if (!backend.isFilledWith(b, 1)) return backend.emit('Mul', [a, b], shape);
  if (tf.util.arraysEqual(a.shape, shape)) return backend.view(a, shape);
  return backend.emit('Expand', [a, backend.graph.integers(shape)], shape);
}

function matMul(
  backend: RecordingBackend,
  { a, b }: { a: Info; b: Info },
  { transposeA, transposeB }: { transposeA: boolean; transposeB: boolean },
): Info {
  const shape = [...a.shape.slice(0, -2), a.shape.at(transposeA ? -1 : -2)!, b.shape.at(transposeB ? -2 : -1)!];
  if (!transposeA && !transposeB) return backend.emit('MatMul', [a, b], shape);
  const attributes = { transA: +transposeA, transB: +transposeB };
  if (backend.fusesTransposes) return backend.emit('com.microsoft.FusedMatMul', [a, b], shape, attributes);
  const flip = (x: Info): Info => {
    const perm = x.shape.map((_, axis) => axis);
    return transpose(backend, { x }, { perm: [...perm.slice(0, -2), ...perm.slice(-2).reverse()] });
  };
  // WebGPU's Gemm is five times slower than its MatMul on a transposed right side, but not on a transposed left.
  if (shape.length === 2 && !transposeB) return backend.emit('Gemm', [a, b], shape, attributes);
  // Aᵀ B is also (Bᵀ A)ᵀ, which moves less where A is large, as attention's shares are.
  const size = tf.util.sizeFromShape;
  if (!transposeB && size(a.shape) > size(b.shape) + size(shape)) {
    return flip(matMul(backend, { a: flip(b), b: a }, { transposeA: false, transposeB: false }));
  }
  return backend.emit('MatMul', [transposeA ? flip(a) : a, transposeB ? flip(b) : b], shape);
}

function transpose(backend: RecordingBackend, { x }: { x: Info }, { perm }: { perm: number[] }): Info {
  if (perm.every((axis, i) => axis === i)) return backend.view(x, x.shape);
  const shape = perm.map((axis) => x.shape[axis]);
  return backend.emit('Transpose', [x], shape, { perm });
}

function gather(
  backend: RecordingBackend,
  { x, indices }: { x: Info; indices: Info },
  { axis }: { axis: number },
): Info {
  const shape = [...x.shape.slice(0, axis), ...indices.shape, ...x.shape.slice(axis + 1)];
  return { ...backend.emit('Gather', [x, indices], shape, { axis }), dtype: x.dtype };
}

/** The gradient of gathering rows from a matrix. Rows that were gathered twice add up. */
function segmentSum(
  backend: RecordingBackend,
  { x, segmentIds }: { x: Info; segmentIds: Info },
  { numSegments }: { numSegments: number },
): Info {
  const { graph } = backend;
  const shape = [numSegments, ...x.shape.slice(1)];
  const start = graph.node('Expand', [graph.constant(Float32Array.of(0), []), graph.integers(shape)]);
  const column = backend.view(
    segmentIds,
    x.shape.map((length, axis) => (axis ? 1 : length)),
  );
  const indices = backend.emit('Expand', [column, graph.integers(x.shape)], x.shape);
  return backend.emit('ScatterElements', [start, indices, x], shape, { axis: 0, reduction: 'add' });
}

function concat(backend: RecordingBackend, inputs: Record<number, Info>, { axis }: { axis: number }): Info {
  const parts = Object.values(inputs);
  const shape = tf.backend_util.computeOutShape(
    parts.map((part) => part.shape),
    axis,
  );
  return backend.emit('Concat', parts, shape, { axis });
}

function slice(backend: RecordingBackend, { x }: { x: Info }, attributes: { begin: Axes; size: Axes }): Info {
  const [starts, shape] = tf.slice_util.parseSliceParams(x, attributes.begin, attributes.size);
  const ends = starts.map((start, axis) => start + shape[axis]);
  return backend.emit('Slice', [x, backend.graph.integers(starts), backend.graph.integers(ends)], shape);
}

function step(backend: RecordingBackend, { x }: { x: Info }, { alpha }: { alpha: number }): Info {
  const [zero, one, otherwise] = [0, 1, alpha].map((value) => backend.graph.constant(Float32Array.of(value), []));
  return backend.emit('Where', [backend.emit('Greater', [x, zero], x.shape), one, otherwise], x.shape);
}

/** The kernels that Tandem's models, losses and their gradients use, by their TensorFlow.js names. */
export const KERNELS: Record<string, Kernel> = {
  Add: binary('Add'),
  Sub: binary('Sub'),
  RealDiv: binary('Div'),
  Pow: binary('Pow'),
  Multiply: multiply,
  Abs: unary('Abs'),
  Erf: unary('Erf'),
  Exp: unary('Exp'),
  Log: unary('Log'),
  Neg: unary('Neg'),
  Relu: unary('Relu'),
  Sqrt: unary('Sqrt'),
  Square: (backend, { x }: { x: Info }) => backend.emit('Mul', [x, x], x.shape),
  Softmax: (backend, { logits }: { logits: Info }) => backend.emit('Softmax', [logits], logits.shape, { axis: -1 }),
  Sum: reduction('ReduceSum'),
  Mean: reduction('ReduceMean'),
  Max: (backend, inputs, { reductionIndices, keepDims }: { reductionIndices: Axes; keepDims: boolean }) =>
    reduction('ReduceMax')(backend, inputs, { axis: reductionIndices, keepDims } as never),
  BatchMatMul: matMul,
  Transpose: transpose,
  GatherV2: gather,
  UnsortedSegmentSum: segmentSum,
  Concat: concat,
  Slice: slice,
  Step: step,
  Identity: (backend, { x }: { x: Info }) => backend.view(x, x.shape),
  Reshape: (backend, { x }: { x: Info }, { shape }: { shape: number[] }) =>
    backend.view(x, tf.util.inferFromImplicitShape(shape, tf.util.sizeFromShape(x.shape))),
  Cast: (backend, { x }: { x: Info }, { dtype }: { dtype: tf.DataType }) => {
    if (x.dtype !== dtype) throw new Error(`A recorded computation cannot cast ${x.dtype} to ${dtype}.`);
    return backend.view(x, x.shape);
  },
};
