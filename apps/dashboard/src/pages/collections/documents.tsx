import { Button, Group, Text, TextInput } from '@mantine/core';
import { useDebouncedValue, useDisclosure } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { client, trpc } from '../../api';
import { Confirm } from '../../components/confirm';
import { DataTable } from '../../components/data-table';
import { DocumentText } from '../../components/document-text';
import { Figures, Page, Section } from '../../components/layout';
import { Loaded } from '../../components/states';
import { useCan, useCollection } from '../../context';
import { count } from '../../format';
import { type CollectionState, indexState, useCollectionState } from './collection-state';
import { DocumentEditor } from './document-editor';
import { UploadDialog } from './upload';

const PAGE_SIZE = 20;

function Browser({ name: collection, settings }: CollectionState): ReactNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const [typed, setTyped] = useState('');
  const [prefix] = useDebouncedValue(typed, 200);
  const [editing, setEditing] = useState<{ id?: string }>();
  const page = useQuery(
    trpc.documents.list.queryOptions(
      { collection, prefix, cursor: cursors.at(-1), limit: PAGE_SIZE },
      { placeholderData: keepPreviousData },
    ),
  );
  const onType = (text: string): void => {
    setTyped(text);
    setCursors([]);
  };
  const actions = (
    <>
      <TextInput
        aria-label="Ids that start with"
        placeholder="Find by id"
        value={typed}
        onChange={({ target }) => onType(target.value)}
      />
      <Button variant="default" onClick={() => setEditing({})}>
        Add a document
      </Button>
    </>
  );
  return (
    <Section title="Documents" actions={actions}>
      <Loaded query={page}>
        {({ items, nextCursor }) => (
          <>
            <DataTable
              title="Documents"
              head={['Document', '']}
              wraps={[0]}
              rows={items.map((document) => [
                <div key={document.id}>
                  <Text size="xs" c="dimmed">
                    {document.id}
                  </Text>
                  <DocumentText {...document} />
                </div>,
                <Button
                  variant="default"
                  size="compact-sm"
                  aria-label={`Edit ${document.id}`}
                  onClick={() => setEditing({ id: document.id })}
                >
                  Edit
                </Button>,
              ])}
            />
            <Group justify="end" gap="xs">
              <Text size="sm" c="dimmed" mr="auto">
                {items.length
                  ? `Page ${cursors.length + 1}`
                  : prefix
                    ? 'No id starts that way.'
                    : 'There are no documents here. Upload files, or add one.'}
              </Text>
              <Button
                variant="default"
                disabled={cursors.length === 0}
                onClick={() => setCursors(cursors.slice(0, -1))}
              >
                Previous
              </Button>
              <Button
                variant="default"
                disabled={!nextCursor || page.isPlaceholderData}
                onClick={() => setCursors([...cursors, nextCursor!])}
              >
                Next
              </Button>
            </Group>
          </>
        )}
      </Loaded>
      {editing && <DocumentEditor fields={settings.fields} id={editing.id} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

export function DocumentsPage(): ReactNode {
  const [collection, navigate] = [useCollection(), useNavigate()];
  const state = useCollectionState(collection);
  const [isUploading, dialog] = useDisclosure();
  const remove = (): Promise<void> => client.collections.delete.mutate({ collection }).then(() => navigate('/'));
  const actions = (
    <>
      {useCan('admin') && (
        <Confirm label="Delete" color="red" question={`Delete ${collection}?`} onConfirm={remove}>
          Its documents, judgments and releases go for good.
        </Confirm>
      )}
      <Button onClick={dialog.open}>Upload files</Button>
    </>
  );
  const settings = state.data?.settings;
  return (
    <Page
      title={collection}
      lead={settings && `Searches ${settings.fields.join(', ')}. Model: ${settings.model}.`}
      actions={actions}
    >
      <Loaded query={state}>
        {(data) => (
          <>
            <Figures
              items={[
                [
                  'Documents',
                  count(data.counts.documents),
                  `Language: ${data.settings.language === 'und' ? 'mixed' : data.settings.language}`,
                ],
                ['Judgments', count(data.counts.judgments), `on ${count(data.counts.queries)} queries`],
                ['Live release', data.live, `serves ${data.method}`],
                ['Index', indexState(data).label, indexState(data).note],
              ]}
            />
            <Browser {...data} />
          </>
        )}
      </Loaded>
      {isUploading && <UploadDialog collection={collection} onClose={dialog.close} />}
    </Page>
  );
}
