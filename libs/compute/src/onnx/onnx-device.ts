import { availableParallelism } from 'node:os';
import type * as ort from 'onnxruntime-node';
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
import { onnxRuntime, openSession } from './session';

interface OnnxTensor extends DeviceTensor {
  tensor: ort.Tensor;
}

function toFeed(input: HostTensor | DeviceTensor): ort.Tensor {
  if (!isHost(input)) return (input as OnnxTensor).tensor;
  const { Tensor } = onnxRuntime();
  return new Tensor(input.data instanceof Int32Array ? 'int32' : 'float32', input.data, input.shape);
}

type Provider = 'cpu' | 'webgpu' | 'cuda';

function sessionOptions(provider: Provider, outputs: string[]): ort.InferenceSession.SessionOptions {
  // The Node binding can leave an output on the GPU only as a WebGPU buffer.
  if (provider === 'cuda') return { executionProviders: ['cuda'] };
  if (provider === 'webgpu') {
    const locations = outputs.map((name) => [name, name.startsWith('kept/') ? 'gpu-buffer' : 'cpu'] as const);
    return {
      executionProviders: ['webgpu'],
      // The optimiser would fuse the transposes back into Gemm.
      graphOptimizationLevel: 'disabled',
      preferredOutputLocation: Object.fromEntries(locations),
    };
  }
  return {
    intraOpNumThreads: availableParallelism(),
    // Each shape has a session, and an arena for each would triple the memory without saving any time.
    enableCpuMemArena: false,
    enableMemPattern: false,
    // Masked attention and decaying moments make denormal numbers, on which processors crawl.
    // Several sessions take turns, so an idle one must not spin on the cores.
    extra: { session: { set_denormal_as_zero: '1', force_spinning_stop: '1' } },
  };
}

/** Records each computation once for each set of input shapes, and runs the recording on ONNX Runtime. */
export class OnnxDevice implements Device {
  readonly tokensPerPass: number;
  private readonly sessions = new Set<ort.InferenceSession>();

  constructor(readonly name: Provider) {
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
      const session = byShapes.get(shapes)!;
      // A session that ran out of memory would keep all that it had got.
      const results = await session.run(feeds).catch(async (error: unknown) => {
        byShapes.delete(shapes);
        this.sessions.delete(session);
        await session.release();
        throw error;
      });
      return {
        fetched: mapNamed(unprefixed('fetched/', results), ({ data }) => data as Float32Array),
        kept: mapNamed(unprefixed('kept/', results), (tensor): OnnxTensor => {
          return { tensor, shape: [...tensor.dims], dispose: () => tensor.dispose() };
        }),
      };
    };
  }

  private async open(computation: Computation, signature: Signature): Promise<ort.InferenceSession> {
    const { model, outputs } = await record(computation, signature, this.name !== 'webgpu');
    const session = await openSession(model, sessionOptions(this.name, outputs));
    this.sessions.add(session);
    return session;
  }

  async close(): Promise<void> {
    for (const session of this.sessions) if (this.sessions.delete(session)) await session.release();
  }
}
