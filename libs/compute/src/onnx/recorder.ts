import * as tf from '@tensorflow/tfjs';
import { type Computation, mapNamed, type Named } from '../device';
import { Graph } from './graph';
import { KERNELS } from './kernels';
import { RecordingBackend } from './recording-backend';

export type Signature = Named<{ shape: number[]; type: 'float32' | 'int32' }>;

export interface Recording {
  model: Uint8Array;
  /** Output names start with `fetched/` or `kept/`. */
  outputs: string[];
}

const BACKEND = 'tandem-recorder';

async function selectBackend(): Promise<RecordingBackend> {
  if (!tf.findBackendFactory(BACKEND)) {
    const backend = new RecordingBackend();
    tf.registerBackend(BACKEND, () => backend, -1);
    for (const [kernelName, kernel] of Object.entries(KERNELS)) {
      tf.registerKernel({
        kernelName,
        backendName: BACKEND,
        kernelFunc: ({ inputs, attrs }) => kernel(backend, inputs as never, attrs as never),
      });
    }
  }
  await tf.setBackend(BACKEND);
  return tf.backend() as RecordingBackend;
}

/** Runs a computation once, on tensors that have shapes but no values, and returns what it did as an ONNX model. */
export async function record(
  computation: Computation,
  signature: Signature,
  fusesTransposes: boolean,
): Promise<Recording> {
  const backend = await selectBackend();
  const graph = (backend.graph = new Graph());
  backend.fusesTransposes = fusesTransposes;
  const outputs: string[] = [];
  tf.tidy(() => {
    const inputs = mapNamed(signature, ({ shape, type }, name) =>
      tf.engine().makeTensorFromTensorInfo(backend.tensor(graph.input(name, type, shape), shape, type)),
    );
    for (const [place, results] of Object.entries(computation(inputs))) {
      for (const [name, tensor] of Object.entries(results)) {
        outputs.push(`${place}/${name}`);
        graph.output(`${place}/${name}`, backend.valueOfTensor(tensor), tensor.shape);
      }
    }
  });
  return { model: graph.encode(), outputs };
}
