import { onnxRuntime } from '@tandem/compute/serving';
import {
  type Artifacts,
  type CheckpointFiles,
  type CollectionSettings,
  configureSettingsSchema,
  type Document,
  embeddedText,
  type EncoderSpec,
  fieldNames,
  type ReleaseSpec,
  TandemError,
} from '@tandem/contracts';
import {
  CHECKPOINT_DOWNLOAD,
  encoderSpec,
  folderFiles,
  listCheckpointFolder,
  loadCheckpoint,
  refuseUnsupportedSettings,
  storedFiles,
  withKnownPrefixes,
} from '@tandem/dense';
import { downloadModel } from '@tandem/hub';
import { unfittedStates } from '@tandem/search';
import { ANALYSIS_VERSION, detectLanguage } from '@tandem/sparse';

const ENGLISH_MODEL = 'sentence-transformers/all-MiniLM-L6-v2';
const MULTILINGUAL_MODEL = 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2';
/** The languages on the multilingual model's card. In others its vectors are noise until they are tuned. */
const MULTILINGUAL_LANGUAGES = new Set(
  (
    'und ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb no nl ' +
    'pl pt ro ru sk sl sq sr sv th tr uk ur vi zh'
  ).split(' '),
);
const DEFAULT_FIELDS = ['title', 'text'];

/** `all-MiniLM-L6-v2` is the same model with its owner or without. */
export function isSameModel(one: unknown, other: unknown): boolean {
  const short = (name: unknown): string => String(name).replace(`${CHECKPOINT_DOWNLOAD.owner}/`, '');
  return short(one) === short(other);
}

/** Fills in the settings that were left out, from a sample of the documents. */
export async function completeSettings(
  settings: CollectionSettings,
  sample: Document[],
): Promise<Required<CollectionSettings>> {
  const fields = settings.fields ?? DEFAULT_FIELDS;
  const language =
    settings.language ?? (await detectLanguage(sample.map((document) => embeddedText(document, fields))));
  return {
    fields,
    language,
    model: settings.model ?? (language === 'en' ? ENGLISH_MODEL : MULTILINGUAL_MODEL),
    precision: settings.precision ?? 'int8',
    maxChunks: settings.maxChunks ?? 16_384,
    fieldVectors: settings.fieldVectors ?? false,
  };
}

async function storeHubModel(artifacts: Artifacts, id: string): Promise<CheckpointFiles> {
  const folder = await downloadModel(id, CHECKPOINT_DOWNLOAD);
  const read = await folderFiles(folder);
  const files: CheckpointFiles = {};
  for (const path of await listCheckpointFolder(folder)) files[path] = await artifacts.put((await read(path))!);
  return files;
}

/** Loads the runtime and the whole checkpoint once, so that a model that cannot run is refused before anything depends on it. */
export async function encoderOf(
  artifacts: Artifacts,
  { model, precision, maxChunks, fieldVectors }: Required<CollectionSettings>,
): Promise<EncoderSpec> {
  onnxRuntime();
  const { name, files } =
    typeof model === 'string' ? { name: model, files: await storeHubModel(artifacts, model) } : model;
  try {
    await refuseUnsupportedSettings(storedFiles(artifacts, files));
    await loadCheckpoint(storedFiles(artifacts, files));
  } catch (cause) {
    if (!(cause instanceof TandemError)) throw cause;
    throw new TandemError('BAD_REQUEST', `The model "${name}" cannot be used: ${cause.message}`, { cause });
  }
  return encoderSpec({
    name,
    files: await withKnownPrefixes(artifacts, name, files),
    precision,
    maxChunks,
    fieldVectors,
  });
}

/** A release with nothing fitted. It needs no judgments. */
export function untunedRelease(
  settings: { fields: string[]; language: string },
  encoder: EncoderSpec | null,
): ReleaseSpec {
  const isUntaught = isSameModel(encoder?.name, MULTILINGUAL_MODEL) && !MULTILINGUAL_LANGUAGES.has(settings.language);
  return {
    version: 2,
    lexical: {
      language: settings.language,
      analysis: ANALYSIS_VERSION,
      k1: 1.2,
      fields: settings.fields.map((name) => ({ name, weight: 1, b: 0.75 })),
    },
    encoder,
    method: encoder && !isUntaught ? 'static' : 'bm25',
    methods: unfittedStates(),
    aggregation: 'concat',
  };
}

/** The release that a collection starts with. */
export async function firstRelease(artifacts: Artifacts, settings: Required<CollectionSettings>): Promise<ReleaseSpec> {
  return untunedRelease(settings, settings.model === 'none' ? null : await encoderOf(artifacts, settings));
}

export function settingsOf({
  lexical,
  encoder,
}: ReleaseSpec): Omit<CollectionSettings, 'model'> & { fields: string[]; language: string; model: string } {
  return {
    fields: fieldNames({ lexical }),
    language: lexical.language,
    model: encoder?.name ?? 'none',
    precision: encoder?.precision,
    maxChunks: encoder?.maxChunks,
    fieldVectors: encoder?.fieldVectors,
  };
}

/** An import changes no settings, and asking it for others must not be ignored. */
export function refuseOtherSettings(name: string, spec: ReleaseSpec, asked: CollectionSettings): void {
  const actual = settingsOf(spec);
  const wanted = { ...asked, model: typeof asked.model === 'object' ? asked.model.name : asked.model };
  for (const key of Object.keys(actual) as (keyof typeof actual)[]) {
    if (wanted[key] === undefined || String(wanted[key]) === String(actual[key])) continue;
    if (key === 'model' && isSameModel(wanted.model, actual.model)) continue;
    const remedy =
      key in configureSettingsSchema.shape
        ? `Change it with tandem configure ${name} --${key}.`
        : 'Import under another name.';
    const message = `"${name}" has the ${key} ${String(actual[key])}, which an import cannot change to ${String(wanted[key])}. ${remedy}`;
    throw new TandemError('CONFLICT', message);
  }
}
