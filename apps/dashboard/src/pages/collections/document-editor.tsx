import { Alert, Button, Group, JsonInput, Modal, Stack, Textarea, TextInput } from '@mantine/core';
import { type Document, fieldText, messageOf } from '@tandem/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { client, codeOf } from '../../api';
import { Confirm } from '../../components/confirm';
import { Form } from '../../components/form';
import { Loaded, Problem } from '../../components/states';
import { useCollection } from '../../context';

const BLANK: Document = { id: '', fields: {} };

function attributesIn(json: string): Document['attributes'] {
  try {
    return json.trim() ? (JSON.parse(json) as Document['attributes']) : undefined;
  } catch (cause) {
    throw new Error(`The attributes are not JSON: ${messageOf(cause)}`, { cause });
  }
}

function attributesText({ attributes }: Document): string {
  return attributes ? JSON.stringify(attributes, null, 2) : '';
}

async function storedNow(collection: string, id: string): Promise<Document | null> {
  return (await client.documents.getMany.query({ collection, ids: [id] })).at(0) ?? null;
}

interface Props {
  fields: string[];
  onClose: () => void;
}

/** Holds only what the user changed, and lays it over the newest version of the document that it has seen. */
function DocumentForm({ fields, opened, onClose }: Props & { opened: Document | null }): ReactNode {
  const collection = useCollection();
  const [stored, setStored] = useState(opened);
  const [id, setId] = useState(opened?.id ?? '');
  const [texts, setTexts] = useState<ReadonlyMap<string, string>>(new Map());
  const [attributes, setAttributes] = useState<string>();
  const base = stored ?? opened ?? BLANK;
  const expected = [{ id, document: stored }];

  const showConflict = async (error: Error): Promise<never> => {
    if (codeOf(error) === 'CONFLICT' && opened) setStored(await storedNow(collection, id));
    throw error;
  };
  const save = useMutation({
    mutationFn: () => {
      const edited = {
        ...base,
        id,
        fields: { ...base.fields, ...Object.fromEntries(texts) },
        attributes: attributes === undefined ? base.attributes : attributesIn(attributes),
      };
      return client.documents.upsert.mutate({ collection, documents: [edited], expected }).catch(showConflict);
    },
    onSuccess: onClose,
  });
  const remove = (): Promise<void> =>
    client.documents.delete.mutate({ collection, ids: [id], expected }).then(onClose, showConflict);
  /** Where both have changed one part, the user sees what saving would replace. */
  const theirs = (isEdited: boolean, read: (document: Document) => string): string | false =>
    isEdited && !!opened && read(base) !== read(opened) && `Someone else has saved: ${read(base) || '(nothing)'}`;
  const long = { className: 'users-text', mah: 120, tabIndex: 0, style: { overflowY: 'auto' } } as const;

  return (
    <Form onSubmit={save.mutate}>
      <Stack gap="sm">
        <TextInput
          label="Id"
          required
          readOnly={Boolean(opened)}
          value={id}
          onChange={({ target }) => setId(target.value)}
        />
        {fields.map((field) => (
          <Textarea
            key={field}
            label={field}
            description={theirs(texts.has(field), (document) => fieldText(document, field))}
            descriptionProps={long}
            dir="auto"
            autosize
            maxRows={10}
            value={texts.get(field) ?? fieldText(base, field)}
            onChange={({ target }) => setTexts(new Map(texts).set(field, target.value))}
          />
        ))}
        <JsonInput
          label="Attributes"
          description={theirs(attributes !== undefined, attributesText)}
          descriptionProps={long}
          placeholder='{ "year": 2020 }'
          autosize
          maxRows={8}
          value={attributes ?? attributesText(base)}
          onChange={setAttributes}
        />
        <Problem error={save.error} />
        {stored !== opened && (
          <Alert color="gray" role="status">
            {stored
              ? 'This now shows their changes, with yours on top. Check it, and save again.'
              : 'Saving again adds the document back.'}
          </Alert>
        )}
        <Group justify="end">
          {stored && (
            <Confirm label="Delete" color="red" mr="auto" question="Delete this document?" onConfirm={remove}>
              It leaves every search at once. Its judgments stay.
            </Confirm>
          )}
          <Button type="submit" loading={save.isPending}>
            Save
          </Button>
        </Group>
      </Stack>
    </Form>
  );
}

/** The list behind the dialog may be old, so the document is read afresh, once. */
function StoredDocumentForm({ id, ...form }: Props & { id: string }): ReactNode {
  const collection = useCollection();
  const opened = useQuery({
    queryKey: ['editing', collection, id],
    queryFn: () => client.documents.get.query({ collection, id }),
    gcTime: 0,
    staleTime: 'static',
  });
  return <Loaded query={opened}>{(document) => <DocumentForm {...form} opened={document} />}</Loaded>;
}

/** Without an id, it adds a document. */
export function DocumentEditor({ id, ...form }: Props & { id?: string }): ReactNode {
  const title = id ? 'Edit the document' : 'Add a document';
  return (
    <Modal opened onClose={form.onClose} size="lg" title={title} closeOnClickOutside={false}>
      {id ? <StoredDocumentForm {...form} id={id} /> : <DocumentForm {...form} opened={null} />}
    </Modal>
  );
}
