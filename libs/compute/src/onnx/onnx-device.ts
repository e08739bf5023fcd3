import { availableParallelism } from 'node:os';
import type * as ort from 'onnxruntime-node';
import {
  type Computation,
  type Device,
  type DeviceTensor,
  type HostTensor,
  isHost,
  mapNamed,
  type Named,
  type Program,
  unprefixed,
} from '../device';
import { isOutOfMemory } from '../gpu';
import { record, type Signature } from './recorder';
import { onnxRuntime, openSession } from './session';

interface OnnxTensor extends DeviceTensor {
  tensor: ort.Tensor;
}

interface Results {
  fetched: Named<Float32Array>;
  kept: Named<OnnxTensor>;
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
      // By default only a few large buffers are kept for reuse, and making the others takes longer than computing.
      executionProviders: [{ name: 'webgpu', storageBufferCacheMode: 'simple' }],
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
  /** By computation, and then by the inputs' shapes. */
  private readonly sessions = new Map<Computation, Map<string, ort.InferenceSession>>();
  /** The results that are in WebGPU buffers and not yet disposed of. */
  private readonly onGpu = new Set<OnnxTensor>();

  constructor(readonly name: Provider) {
    this.tokensPerPass = name === 'cpu' ? 1024 * Math.ceil(availableParallelism() / 4) : 16_384;
  }

  compile(computation: Computation): Program {
    return (inputs) =>
      this.run(computation, inputs).catch(async (error: unknown) => {
        if (isOutOfMemory(error)) await this.freeMemory();
        throw error;
      });
  }

  private async run(computation: Computation, inputs: Named<HostTensor | DeviceTensor>): Promise<Results> {
    const feeds = mapNamed(inputs, toFeed);
    const results = await (await this.sessionFor(computation, feeds)).run(feeds);
    return {
      fetched: mapNamed(unprefixed('fetched/', results), ({ data }) => data as Float32Array),
      kept: mapNamed(unprefixed('kept/', results), (tensor) => this.hold(tensor)),
    };
  }

  private async sessionFor(computation: Computation, feeds: Named<ort.Tensor>): Promise<ort.InferenceSession> {
    const byShapes = this.sessions.getOrInsertComputed(computation, () => new Map());
    const shapes = Object.values(feeds)
      .map(({ dims }) => dims)
      .join(';');
    if (!byShapes.has(shapes)) {
      const signature = mapNamed(feeds, ({ dims, type }) => ({ shape: [...dims], type })) as Signature;
      const { model, outputs } = await record(computation, signature, this.name !== 'webgpu');
      byShapes.set(shapes, await openSession(model, sessionOptions(this.name, outputs)));
    }
    return byShapes.get(shapes)!;
  }

  private hold(tensor: ort.Tensor): OnnxTensor {
    const held: OnnxTensor = {
      tensor,
      shape: [...tensor.dims],
      dispose: () => {
        this.onGpu.delete(held);
        held.tensor.dispose();
      },
    };
    if (tensor.location === 'gpu-buffer') this.onGpu.add(held);
    return held;
  }

  /**
   * ONNX Runtime keeps the buffers that it has made for reuse, until its last session is released. That would take the
   * callers' tensors along, so they wait on the host meanwhile.
   */
  private async freeMemory(): Promise<void> {
    const held = Object.fromEntries([...this.onGpu].entries());
    if (this.onGpu.size === 0) return this.close();
    const { fetched } = await this.run((fetched) => ({ fetched }), held);
    for (const { tensor } of this.onGpu) tensor.dispose();
    await this.close();
    const { kept } = await this.run(
      (kept) => ({ kept }),
      mapNamed(held, ({ shape }, name) => ({ shape, data: fetched[name] })),
    );
    for (const [name, copy] of Object.entries(kept)) {
      held[name].tensor = copy.tensor;
      this.onGpu.delete(copy);
    }
  }

  async close(): Promise<void> {
    const sessions = [...this.sessions.values().flatMap((byShapes) => byShapes.values())];
    this.sessions.clear();
    for (const session of sessions) await session.release();
  }
}
