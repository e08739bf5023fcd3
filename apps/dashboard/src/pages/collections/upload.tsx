import {
  Button,
  Checkbox,
  FileInput,
  Group,
  Modal,
  NativeSelect,
  Progress,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
} from '@mantine/core';
import { collectionNameSchema, type FileKind, type ImportReport, importReportLines } from '@tandem/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { useNavigate } from 'react-router';
import { client, type Inputs, type Outputs, trpc, upload } from '../../api';
import { Form } from '../../components/form';
import { Loading, Problem } from '../../components/states';
import { pathOf } from '../../context';
import { count } from '../../format';
import { type Columns, FilePreview } from './file-preview';

const MODELS = [
  { value: 'auto', label: 'Chosen for the language' },
  { value: 'none', label: 'None: keywords only' },
  { value: 'named', label: 'A Hugging Face model' },
];

/** What an import refuses unless it is told otherwise. Only the first can happen in a new collection. */
const ALLOWANCES = [
  { value: 'allowAbsent', label: 'Keep judgments whose document is absent' },
  { value: 'allowErase', label: 'Erase columns that the files lack from the documents that they replace' },
  { value: 'allowReword', label: "Reword stored queries that have the files' ids, keeping their grades" },
];

type Uploads = Inputs['files']['import']['files'];

function nameProblem(name: string, taken: string[]): string | undefined {
  if (taken.includes(name)) return 'A collection has this name already.';
  const issue = name && collectionNameSchema.safeParse(name).error?.issues[0];
  return issue ? `The name ${issue.message}.` : undefined;
}

function Report({
  collection,
  report,
  onDone,
}: {
  collection: string;
  report: ImportReport;
  onDone: () => void;
}): ReactNode {
  return (
    <Stack>
      <div role="status">
        {importReportLines(collection, report).map((line) => (
          <Text key={line} size="sm" className="users-text">
            {line}
          </Text>
        ))}
      </div>
      <Group justify="end">
        <Button autoFocus onClick={onDone}>
          Done
        </Button>
      </Group>
    </Stack>
  );
}

/** Adds files to a collection, or makes a new one, with or without files. */
export function UploadDialog({ collection, onClose }: { collection?: string; onClose: () => void }): ReactNode {
  const [name, setName] = useState(collection ?? '');
  const [model, setModel] = useState({ kind: 'auto', id: '' });
  const [columns, setColumns] = useState<Columns>({});
  const [progress, setProgress] = useState({ fraction: 0, text: '' });
  const [allowed, setAllowed] = useState<string[]>([]);
  const forgetChoice = useRef<() => void>(null);
  const navigate = useNavigate();
  const taken = useQuery(trpc.collections.list.queryOptions()).data?.map((each) => each.name) ?? [];

  // The last preview that worked stays, so that a kind which turns out wrong can be chosen anew.
  const [shown, setShown] = useState<{ files: Uploads; previews: Outputs['files']['preview'] }>();
  const previewing = useMutation({
    meta: { isLocal: true },
    scope: { id: 'preview' },
    mutationFn: async (uploads: () => Promise<Uploads>) => {
      const files = await uploads();
      return { files, previews: await client.files.preview.query({ files, collection }) };
    },
    onSuccess: (result) => setShown(result),
  });
  const finish = (): void => {
    onClose();
    void navigate(pathOf(name, 'documents'));
  };
  const importing = useMutation({
    mutationFn: async () => {
      const named = model.kind === 'named' ? model.id.trim() : model.kind;
      const settings: Inputs['files']['import']['settings'] = {
        fields: columns.fields,
        model: named === 'auto' ? undefined : named,
      };
      const files = shown?.files ?? [];
      if (files.length === 0) return void (await client.collections.create.mutate({ collection: name, ...settings }));
      let ended: ImportReport | undefined;
      for await (const { stage, documents, report } of await client.files.import.mutate({
        collection: name,
        files,
        id: columns.id,
        settings,
        ...Object.fromEntries(allowed.map((name) => [name, true])),
      })) {
        if (report) ended = report;
        const total = shown!.previews.reduce((sum, { rows, kind }) => sum + (kind === 'documents' ? rows : 0), 0);
        const text =
          stage === 'reading'
            ? `Read ${count(documents)} documents`
            : 'Storing and indexing, and fetching the model if it is new';
        setProgress({ fraction: stage === 'reading' ? (0.8 * documents) / Math.max(total, documents, 1) : 0.9, text });
      }
      return ended;
    },
    onSuccess: (report) => report ?? finish(),
  });
  const choose = (chosen: File[]): void => {
    // A browser reports no change when the file that it holds is chosen again, although that may have been mended since.
    forgetChoice.current?.();
    setColumns({});
    setAllowed([]);
    setShown(undefined);
    importing.reset();
    previewing.mutate(() => Promise.all(chosen.map(upload)));
  };
  const stateKind = (file: string, kind: FileKind): void => {
    importing.reset();
    previewing.mutate(async () => shown!.files.map((each) => (each.name === file ? { ...each, kind } : each)));
  };

  const problem = collection || importing.isPending ? undefined : nameProblem(name, taken);
  const isReady =
    name &&
    !problem &&
    !previewing.isPending &&
    !previewing.isError &&
    !shown?.previews.some(({ doubt }) => doubt) &&
    (!collection || shown?.files.length);
  if (importing.data) {
    return (
      <Modal opened onClose={finish} size="xl" title={`Imported into ${name}`}>
        <Report collection={name} report={importing.data} onDone={finish} />
      </Modal>
    );
  }
  return (
    <Modal
      opened
      onClose={onClose}
      size="xl"
      title={collection ? `Add files to ${collection}` : 'New collection'}
      closeOnClickOutside={false}
    >
      <Form onSubmit={importing.mutate}>
        <Stack>
          {!collection && (
            <SimpleGrid cols={{ base: 1, sm: 2 }}>
              <TextInput
                label="Name"
                data-autofocus
                value={name}
                error={problem}
                onChange={({ target }) => setName(target.value.trim())}
              />
              <NativeSelect
                label="Encoder"
                data={MODELS}
                value={model.kind}
                onChange={({ target }) => setModel({ ...model, kind: target.value })}
              />
            </SimpleGrid>
          )}
          {model.kind === 'named' && (
            <TextInput
              label="Model"
              placeholder="owner/name"
              required
              value={model.id}
              onChange={({ target }) => setModel({ ...model, id: target.value })}
            />
          )}
          <FileInput
            multiple
            label="Files"
            description="Documents, queries and judgments, as JSON Lines, JSON, CSV, TSV, Parquet, TREC, Markdown or HTML. Name judgment files train, dev or test to set their split."
            placeholder="Choose files"
            resetRef={forgetChoice}
            onChange={choose}
          />
          {previewing.isPending && <Loading note="Uploading and reading the files" />}
          {shown && (
            <FilePreview
              previews={shown.previews}
              columns={columns}
              onChange={setColumns}
              onKind={stateKind}
              choosesFields={!collection}
            />
          )}
          {shown && (
            <Checkbox.Group label="Allow the import to" value={allowed} onChange={setAllowed}>
              {ALLOWANCES.slice(0, collection ? undefined : 1).map((each) => (
                <Checkbox key={each.value} {...each} size="xs" mt={6} />
              ))}
            </Checkbox.Group>
          )}
          <Problem error={previewing.error ?? importing.error} />
          {importing.isPending && (
            <div role="status">
              <Progress value={100 * progress.fraction} animated aria-label="Import" />
              <Text size="sm" c="dimmed" mt={4}>
                {progress.text}
              </Text>
            </div>
          )}
          <Group justify="end">
            <Button type="submit" disabled={!isReady} loading={importing.isPending}>
              {shown?.files.length || collection ? 'Import' : 'Create empty'}
            </Button>
          </Group>
        </Stack>
      </Form>
    </Modal>
  );
}
