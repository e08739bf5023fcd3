import type {
  AdamWOptions,
  Computation,
  Device,
  DeviceTensor,
  HostTensor,
  Named,
  OptimiserState,
  Program,
  Random,
} from '@tandem/compute';
import {
  AdamW,
  differentiate,
  disposeAll,
  mapNamed,
  prefixed,
  scalar,
  unitRows,
  unprefixed,
  upload,
  zeros,
} from '@tandem/compute';
import { TandemError } from '@tandem/contracts';
import {
  type Checkpoint,
  type EncoderConfig,
  TOKEN_TABLE,
  type Tokens,
  type Weights,
  weightShapes,
} from '@tandem/dense';
import * as tf from '@tensorflow/tfjs';
import { dropoutDraws, dropoutMasks } from './dropout';
import { encodePass } from './packed-encoder';
import { pack, type Slots } from './packing';
import { PassLayout } from './pass-layout';
import { UsedVocabulary } from './vocabulary';

/** A scalar loss of a batch's unit vectors, one row a slot. */
export type Objective = (vectors: tf.Tensor, labels: Named<tf.Tensor>, weights: Named<tf.Tensor>) => tf.Tensor;

export interface TrainingBatch {
  slots: Slots;
  labels: Named<HostTensor>;
}

export interface TrainerOptions {
  device: Device;
  checkpoint: Pick<Checkpoint, 'config' | 'weights'>;
  /** Every sequence that a batch may hold. */
  sequences: readonly Tokens[];
  objective: Objective;
  /** The objective's own weights, which train with the encoder. */
  head?: Weights;
  dropout: number;
  random: Random;
  rateFactor?: AdamWOptions['rateFactor'];
  /** What `save` gave a trainer of the same checkpoint and sequences. */
  saved?: OptimiserState;
}

interface Gradients {
  loss: number;
  gradients: Named<DeviceTensor>;
}

const OPTIMISER = { weightDecay: 0.01, maxGradientNorm: 1 };

/** Forward and backward, for a batch that fits in one pass. */
function wholeBatch(config: EncoderConfig, objective: Objective): Computation {
  return (inputs) => {
    const { value: loss, gradients } = differentiate(unprefixed('weight/', inputs), (weights) =>
      objective(unitRows(encodePass(config, weights, inputs)), unprefixed('label/', inputs), weights),
    );
    return { kept: gradients, fetched: { loss } };
  };
}

/** Forward and backward, for one pass of several. Its own slots are encoded; the other passes' come from `cached`. */
function partOfBatch(config: EncoderConfig, objective: Objective, head: Weights): Computation {
  return (inputs) => {
    let vectors!: tf.Tensor;
    const { value: loss, gradients } = differentiate(unprefixed('weight/', inputs), (weights) => {
      vectors = tf.keep(encodePass(config, weights, inputs));
      return objective(unitRows(tf.add(vectors, inputs.cached)), unprefixed('label/', inputs), weights);
    });
    // Every pass sees the whole loss, and so the head's whole gradient.
    const kept = mapNamed(gradients, (gradient, name) =>
      tf.add(inputs[`sum/${name}`], name in head ? tf.div(gradient, inputs.passes) : gradient),
    );
    const fetched = { loss, vectors: tf.clone(vectors) };
    vectors.dispose();
    return { kept, fetched };
  };
}

/** Trains all of an encoder's layers on any objective, with a batch of any size in the memory of one pass. */
export class EncoderTrainer {
  private readonly forward: Program;
  private readonly wholeBatch: Program;
  private readonly partOfBatch: Program;

  private constructor(
    private readonly options: TrainerOptions,
    private readonly layout: PassLayout,
    private readonly vocabulary: UsedVocabulary,
    private readonly optimiser: AdamW,
    private readonly constants: { blank: Named<DeviceTensor>; masks: Named<DeviceTensor> },
  ) {
    const { device, checkpoint, objective, head = {} } = options;
    this.forward = device.compile((inputs) => ({
      fetched: { vectors: encodePass(checkpoint.config, unprefixed('weight/', inputs), inputs) },
    }));
    this.wholeBatch = device.compile(wholeBatch(checkpoint.config, objective));
    this.partOfBatch = device.compile(partOfBatch(checkpoint.config, objective, head));
  }

  static async create(options: TrainerOptions): Promise<EncoderTrainer> {
    const { device, checkpoint, sequences, head, dropout, random, rateFactor, saved } = options;
    const layout = new PassLayout(
      device,
      sequences.reduce((most, { length }) => Math.max(most, length), 0),
    );
    const vocabulary = new UsedVocabulary(checkpoint.weights[TOKEN_TABLE], sequences);
    const used = mapNamed(weightShapes(checkpoint.config), (_, name) => checkpoint.weights[name]);
    const weights = { ...used, [TOKEN_TABLE]: vocabulary.compactTable(), ...head };
    const widths = { hidden: checkpoint.config.width, attention: layout.rowLength };
    const settings = { ...OPTIMISER, rateFactor };
    return new EncoderTrainer(
      options,
      layout,
      vocabulary,
      await (saved ? AdamW.resume(device, saved, settings) : AdamW.create(device, weights, settings)),
      {
        blank: await upload(
          device,
          mapNamed(weights, ({ shape }) => zeros(shape)),
        ),
        masks: await upload(device, dropout ? dropoutMasks(dropout, widths, random) : {}),
      },
    );
  }

  async gradients({ slots, labels }: TrainingBatch): Promise<Gradients> {
    const { checkpoint, dropout, random } = this.options;
    const { config } = checkpoint;
    const shared = { ...prefixed('weight/', this.optimiser.weights), ...this.constants.masks };
    const renumbered = slots.map((ids) => ids && this.vocabulary.renumber(ids));
    const passes = pack(renumbered, this.layout, config).map((pass) => ({
      ...shared,
      ...pass,
      ...(dropout ? dropoutDraws(pass, config, random) : {}),
    }));
    if (passes.length > 1) return this.cachedGradients(passes, { slots, labels });
    const { fetched, kept } = await this.wholeBatch({ ...passes[0], ...prefixed('label/', labels) });
    return { loss: fetched.loss[0], gradients: kept };
  }

  /**
   * Gradient caching (Gao et al., 2021): the passes are first encoded without gradients, and then each is replayed,
   * with gradients, against the others' vectors. The first needs no such preview, since its replay supplies it.
   */
  private async cachedGradients(
    passes: Parameters<Program>[0][],
    { slots, labels }: TrainingBatch,
  ): Promise<Gradients> {
    const { config } = this.options.checkpoint;
    const vectors: Float32Array[] = [];
    for (let i = 1; i < passes.length; i++) vectors[i] = (await this.forward(passes[i])).fetched.vectors;

    let sums = this.constants.blank;
    let loss = 0;
    for (const [i, pass] of passes.entries()) {
      const cached = zeros([slots.length, config.width]);
      vectors.forEach((others, j) => j !== i && others.forEach((value, at) => (cached.data[at] += value)));
      const extras = {
        cached,
        passes: scalar(passes.length),
        ...prefixed('label/', labels),
        ...prefixed('sum/', sums),
      };
      const { fetched, kept } = await this.partOfBatch({ ...pass, ...extras }).finally(() => i > 0 && disposeAll(sums));
      sums = kept;
      vectors[i] = fetched.vectors;
      loss = fetched.loss[0];
    }
    return { loss, gradients: sums };
  }

  /** Returns the batch's loss before the update. */
  async step(batch: TrainingBatch, rate: number): Promise<number> {
    const { loss, gradients } = await this.layout.fitting(() => this.gradients(batch));
    const norm = await this.optimiser.step(gradients, rate);
    if (Number.isFinite(loss + norm)) return loss;
    throw new TandemError('PRECONDITION_FAILED', 'Training diverged: the loss is not finite. Lower the learning rate.');
  }

  /** The weights as they stand: the encoder's whole checkpoint, and the head. */
  async snapshot(): Promise<{ encoder: Weights; head: Weights }> {
    const { checkpoint, head = {} } = this.options;
    const trained = await this.optimiser.download();
    trained[TOKEN_TABLE] = this.vocabulary.fullTable(trained[TOKEN_TABLE]);
    return {
      encoder: mapNamed(checkpoint.weights, (original, name) => trained[name] ?? original),
      head: mapNamed(head, (_, name) => trained[name]),
    };
  }

  save(): Promise<OptimiserState> {
    return this.optimiser.save();
  }

  dispose(): void {
    this.optimiser.dispose();
    Object.values(this.constants).forEach(disposeAll);
  }
}
