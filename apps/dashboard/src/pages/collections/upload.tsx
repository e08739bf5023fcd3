import {
  Button,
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
import { collectionNameSchema } from '@tandem/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { client, type Inputs, trpc, upload } from '../../api';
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

function nameProblem(name: string, taken: string[]): string | undefined {
  if (taken.includes(name)) return 'A collection has this name already.';
  const issue = name && collectionNameSchema.safeParse(name).error?.issues[0];
  return issue ? `The name ${issue.message}.` : undefined;
}

/** Adds files to a collection, or makes a new one, with or without files. */
export function UploadDialog({ collection, onClose }: { collection?: string; onClose: () => void }): ReactNode {
  const [name, setName] = useState(collection ?? '');
  const [model, setModel] = useState({ kind: 'auto', id: '' });
  const [columns, setColumns] = useState<Columns>({});
  const [progress, setProgress] = useState({ fraction: 0, text: '' });
  const navigate = useNavigate();
  const taken = useQuery(trpc.collections.list.queryOptions()).data?.map((each) => each.name) ?? [];

  const sending = useMutation({
    meta: { isLocal: true },
    mutationFn: async (chosen: File[]) => {
      setColumns({});
      const files = await Promise.all(chosen.map(upload));
      return { files, previews: await client.files.preview.query({ files }) };
    },
  });
  const importing = useMutation({
    mutationFn: async () => {
      const named = model.kind === 'named' ? model.id.trim() : model.kind;
      const settings: Inputs['files']['import']['settings'] = {
        fields: columns.fields,
        model: named === 'auto' ? undefined : named,
      };
      const files = sending.data?.files ?? [];
      if (files.length === 0) return void (await client.collections.create.mutate({ collection: name, ...settings }));
      for await (const { stage, documents } of await client.files.import.mutate({
        collection: name,
        files,
        id: columns.id,
        settings,
      })) {
        const total = sending.data!.previews.reduce(
          (sum, { rows, kind }) => sum + (kind === 'documents' ? rows : 0),
          0,
        );
        const text =
          stage === 'reading'
            ? `Read ${count(documents)} documents`
            : 'Storing and indexing, and fetching the model if it is new';
        setProgress({ fraction: stage === 'reading' ? (0.8 * documents) / Math.max(total, documents, 1) : 0.9, text });
      }
    },
    onSuccess: () => {
      onClose();
      void navigate(pathOf(name, 'documents'));
    },
  });

  const problem = collection || importing.isPending ? undefined : nameProblem(name, taken);
  const isReady =
    name && !problem && !sending.isPending && !sending.isError && (!collection || sending.data?.files.length);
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
            onChange={sending.mutate}
          />
          {sending.isPending && <Loading note="Uploading and reading the files" />}
          {sending.data && (
            <FilePreview
              previews={sending.data.previews}
              columns={columns}
              onChange={setColumns}
              choosesFields={!collection}
            />
          )}
          <Problem error={sending.error ?? importing.error} />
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
              {sending.data?.files.length || collection ? 'Import' : 'Create empty'}
            </Button>
          </Group>
        </Stack>
      </Form>
    </Modal>
  );
}
