import {
  type Artifacts,
  type ConfigurePlan,
  type ConfigureSettings,
  documentIn,
  type EncoderSpec,
  fieldNames,
  type IndexChange,
  type ReleaseSpec,
  searchableNames,
  spellingAmong,
  TandemError,
} from '@tandem/contracts';
import { forEachYielding } from '@tandem/runtime';
import { type Collection, indexFingerprint, type Store } from '@tandem/store';
import { isDeepStrictEqual } from 'node:util';
import { completeSettings, encoderOf, isSameModel, settingsOf, untunedRelease } from './first-release';

const LISTED_NAMES = 30;

/** The fields as the documents spell them. Throws for one that no document has, unless there are no documents yet. */
async function existingFields(
  store: Store,
  { id, name }: Collection,
  live: string[],
  asked: string[],
): Promise<string[]> {
  const names = new Set<string>();
  const spelling = (field: string): string | undefined =>
    spellingAmong(live, field) ?? spellingAmong([...names], field);
  for await (const changes of store.documents.changesAfter(id, 0)) {
    await forEachYielding(changes, ({ body }) => {
      if (body) for (const each of searchableNames(documentIn(body))) names.add(each);
    });
    if (asked.every(spelling)) break;
  }
  // The column that the ids came from, such as `sku`, is stored only as the id.
  const idColumn = (await store.imports.idColumn(id))?.toLowerCase();
  const found = (field: string): string | undefined =>
    spelling(field) ?? (field.toLowerCase() === idColumn ? 'id' : undefined);
  const unknown = asked.find((field) => found(field) === undefined);
  if (unknown !== undefined && names.size) {
    const listed = [...names].slice(0, LISTED_NAMES).join(', ') + (names.size > LISTED_NAMES ? ' and more' : '');
    const message = `No document of "${name}" has a field or an attribute named "${unknown}". They have ${listed}.`;
    throw new TandemError('BAD_REQUEST', message);
  }
  const fields = asked.map((field) => found(field) ?? field);
  const repeated = fields.find((field, i) => fields.indexOf(field) < i);
  if (repeated !== undefined) throw new TandemError('BAD_REQUEST', `The fields name "${repeated}" twice.`);
  return fields;
}

/** The name of the live release's model keeps its encoder, tuned or not. Another model takes over its other settings. */
async function encoderFor(
  artifacts: Artifacts,
  base: ReleaseSpec,
  model: ConfigureSettings['model'],
): Promise<EncoderSpec | null> {
  const current = settingsOf(base);
  if (model === undefined || (typeof model === 'string' && isSameModel(model, current.model))) return base.encoder;
  if (model === 'none') return null;
  const encoder = await encoderOf(artifacts, await completeSettings({ ...current, model }, []));
  return encoder.fingerprint === base.encoder?.fingerprint ? base.encoder : encoder;
}

/**
 * `fresh`, with what was fitted for `base` and still suits it. Keyword weights depend on the fields, and the weights of
 * field vectors on the encoder too. The methods were fitted to the scores of both retrievers, so none of them stays.
 */
function withFittedState(fresh: ReleaseSpec, base: ReleaseSpec): { spec: ReleaseSpec; dropped: string[] } {
  const spec = { ...fresh, learnedFrom: base.learnedFrom };
  const untuned = untunedRelease(settingsOf(base), base.encoder);
  const dropped: string[] = [];
  const hasSameFields = isDeepStrictEqual(fieldNames(fresh), fieldNames(base));
  const hasSameEncoder = fresh.encoder === base.encoder;

  const weights = ({ lexical: { k1, fields } }: ReleaseSpec): Pick<ReleaseSpec['lexical'], 'k1' | 'fields'> => ({
    k1,
    fields,
  });
  if (hasSameFields) spec.lexical = { ...fresh.lexical, ...weights(base) };
  else if (!isDeepStrictEqual(weights(base), weights(untuned))) dropped.push('the keyword weights of the fields');

  const { aggregation, fieldMixers } = base;
  if (hasSameFields && hasSameEncoder) Object.assign(spec, { aggregation, fieldMixers });
  else if (fieldMixers || aggregation !== untuned.aggregation) dropped.push('the weights of the field vectors');

  const fitted = Object.keys(base.methods).filter(
    (name) => !isDeepStrictEqual(base.methods[name], untuned.methods[name]),
  );
  if (fitted.length) dropped.push(`the fitted methods (${fitted.sort().join(', ')})`);
  return { spec, dropped };
}

function changesBetween(base: ReleaseSpec, spec: ReleaseSpec): IndexChange['changes'] {
  const [from, to] = [base, spec].map((each) => ({
    fields: fieldNames(each).join(', '),
    language: each.lexical.language,
    model: settingsOf(each).model,
    analysis: `${each.lexical.analysis}`,
  }));
  if (spec.encoder !== base.encoder && from.model === to.model) to.model += ' (other weights)';
  return (['fields', 'language', 'model', 'analysis'] as const)
    .filter((setting) => from[setting] !== to[setting])
    .map((setting) => ({ setting, from: from[setting], to: to[setting] }));
}

/** The live release with other fields, another language or another model. Throws if it could not be built, or is the same. */
export async function planConfigure(
  store: Store,
  collection: Collection,
  asked: ConfigureSettings,
): Promise<ConfigurePlan> {
  const base = await store.releases.spec(collection.id, collection.live);
  const current = settingsOf(base);
  const fields = asked.fields ? await existingFields(store, collection, current.fields, asked.fields) : current.fields;
  const encoder = await encoderFor(store.artifacts, base, asked.model);
  const fresh = untunedRelease({ fields, language: asked.language ?? current.language }, encoder);
  if (indexFingerprint(fresh) === indexFingerprint(base) && encoder === base.encoder) {
    throw new TandemError(
      'BAD_REQUEST',
      `There is nothing to change: "${collection.name}" already has the fields ${fields.join(', ')}, the language ${current.language} and the model ${current.model}.`,
    );
  }
  const { spec, dropped } = withFittedState(fresh, base);
  // Tuning keeps a model's name, so the first release of that name has the weights that it came with.
  const releases = await store.releases.list(collection.id);
  const pretrained = releases.find((release) => release.spec.encoder?.name === current.model)?.spec.encoder;
  if (encoder !== base.encoder && pretrained?.fingerprint !== base.encoder?.fingerprint)
    dropped.unshift("the encoder's tuned weights");
  return { baseRelease: collection.live, spec, changes: changesBetween(base, spec), dropped };
}
