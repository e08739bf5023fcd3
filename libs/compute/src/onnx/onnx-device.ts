import { availableParallelism } from 'node:os';
import ort from 'onnxruntime-node';
import {
  type Computation,
  type Device,
  type DeviceTensor,
  type HostTensor,
  isHost,
  mapNamed,
  type Program,
  unprefixed,
} from '../device';
import { record, type Signature } from './recorder';
import { openSession } from './session';

interface OnnxTensor extends DeviceTensor {
  tensor: ort.Tensor;
}

function toFeed(input: HostTensor | DeviceTensor): ort.Tensor {
  if (!isHost(input)) return (input as OnnxTensor).tensor;
  return new ort.Tensor(input.data instanceof Int32Array ? 'int32' : 'float32', input.data, input.shape);
}

/** Records each computation once for each set of input shapes, and runs the recording on ONNX Runtime. */
export class OnnxDevice implements Device {
  readonly tokensPerPass: number;
  private readonly sessions: ort.InferenceSession[] = [];

  constructor(readonly name: 'cpu' | 'webgpu') {
    this.tokensPerPass = name === 'cpu' ? 1024 * Math.ceil(availableParallelism() / 4) : 16_384;
  }

  compile(computation: Computation): Program {
    const byShapes = new Map<string, ort.InferenceSession>();
    return async (inputs) => {
      const feeds = mapNamed(inputs, toFeed);
      const shapes = Object.values(feeds)
        .map(({ dims }) => dims)
        .join(';');
      if (!byShapes.has(shapes)) {
        const signature = mapNamed(feeds, ({ dims, type }) => ({ shape: [...dims], type })) as Signature;
        byShapes.set(shapes, await this.open(computation, signature));
      }
      const results = await byShapes.get(shapes)!.run(feeds);
      return {
        fetched: mapNamed(unprefixed('fetched/', results), ({ data }) => data as Float32Array),
        kept: mapNamed(unprefixed('kept/', results), (tensor): OnnxTensor => {
          return { tensor, shape: [...tensor.dims], dispose: () => tensor.dispose() };
        }),
      };
    };
  }

  private async open(computation: Computation, signature: Signature): Promise<ort.InferenceSession> {
    const { model, outputs } = await record(computation, signature, this.name === 'cpu');
    const locations = outputs.map((name) => [name, name.startsWith('kept/') ? 'gpu-buffer' : 'cpu'] as const);
    const session = await openSession(
      model,
      this.name === 'webgpu'
        ? {
            executionProviders: ['webgpu'],
            // The optimiser would fuse the transposes back into Gemm.
            graphOptimizationLevel: 'disabled',
            preferredOutputLocation: Object.fromEntries(locations),
          }
        : {
            intraOpNumThreads: availableParallelism(),
            // Each shape has a session, and an arena for each would triple the memory without saving any time.
            enableCpuMemArena: false,
            enableMemPattern: false,
            // Masked attention and decaying moments make denormal numbers, on which processors crawl.
            // Several sessions take turns, so an idle one must not spin on the cores.
            extra: { session: { set_denormal_as_zero: '1', force_spinning_stop: '1' } },
          },
    );
    this.sessions.push(session);
    return session;
  }

  async close(): Promise<void> {
    for (const session of this.sessions.splice(0)) await session.release();
  }
}
