import { openDevice, seededRandom } from '@tandem/compute';
import { checkpointIn, tinyModel } from '@tandem/testing';
import { contrastiveBatch, contrastiveObjective, EncoderTrainer, sequencesOf } from '@tandem/training';
import pytorch from './fixtures/pytorch.json';

export async function examplesOf({ tokenizer }, [queries, ...columns]) {
  const [positives, negatives] = await Promise.all(columns.map((column) => tokenizer.documents(column, 1)));
  return (await tokenizer.queries(queries)).map((query, i) => ({
    query,
    relevant: new Set(),
    positive: { ...positives[i][0], identities: [] },
    negatives: [{ ...negatives[i][0], identities: [] }],
  }));
}

export async function setUp(name, checkpoint, examples, { tokensPerPass, loss = 'infonce', dropout = 0 }) {
  const device = Object.assign(typeof name === 'string' ? await openDevice(name) : name, { tokensPerPass });
  const objective = contrastiveObjective({ loss, temperature: 0.05 });
  const trainer = await EncoderTrainer.create({
    device,
    checkpoint,
    sequences: sequencesOf(examples),
    objective,
    dropout,
    random: seededRandom(1),
  });
  // The batch has room to spare, so its empty slots must be shown to change nothing.
  const batch = contrastiveBatch(examples, { batchSize: examples.length + 2, negatives: 1 });
  const gradients = async () => {
    const result = await trainer.gradients(batch);
    return {
      loss: result.loss,
      shapes: result.gradients,
      values: (await device.compile((fetched) => ({ fetched }))(result.gradients)).fetched,
    };
  };
  return { device, trainer, batch, gradients };
}

/** A seeded model and its examples. `flat` gives a batch's loss and gradients, and `gap` the most that two such differ by. */
export async function tinyTraining() {
  const columns = pytorch.columns.map((column) => column.map((text) => text.toLowerCase()));
  const checkpoint = await checkpointIn(
    await tinyModel({ words: [...new Set(columns.flat().join(' ').match(/\w+/g)), 'unused'] }),
  );
  const examples = await examplesOf(checkpoint, columns);
  const flat = async (name, options, from = checkpoint) => {
    const { device, gradients } = await setUp(name, from, examples, options);
    const { loss, values } = await gradients();
    await device.close();
    return { loss, values };
  };
  const gap = (a, b) =>
    Math.max(
      ...Object.keys(a.values).map((name) =>
        a.values[name].reduce((most, value, i) => Math.max(most, Math.abs(value - b.values[name][i])), 0),
      ),
    );

  return { checkpoint, columns, examples, flat, gap };
}
