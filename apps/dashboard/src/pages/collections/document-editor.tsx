import { Button, Group, JsonInput, Modal, Stack, Textarea, TextInput } from '@mantine/core';
import { type Document, fieldText, messageOf } from '@tandem/contracts';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { client } from '../../api';
import { Confirm } from '../../components/confirm';
import { Form } from '../../components/form';
import { Problem } from '../../components/states';
import { useCollection } from '../../context';

function attributesIn(json: string): Document['attributes'] {
  try {
    return json.trim() ? (JSON.parse(json) as Document['attributes']) : undefined;
  } catch (cause) {
    throw new Error(`The attributes are not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** `stored` has no id for a new document. */
export function DocumentEditor({
  fields,
  stored,
  onClose,
}: {
  fields: string[];
  stored: Partial<Document>;
  onClose: () => void;
}): ReactNode {
  const collection = useCollection();
  const [draft, setDraft] = useState<Document>({ id: '', fields: {}, ...stored });
  const [attributes, setAttributes] = useState(JSON.stringify(stored.attributes, null, 2) ?? '');
  const save = useMutation({
    mutationFn: async () => {
      const isTaken = !stored.id && (await client.documents.getMany.query({ collection, ids: [draft.id] })).length;
      if (isTaken) throw new Error(`A document has the id "${draft.id}" already. Edit that one, or choose another id.`);
      await client.documents.upsert.mutate({
        collection,
        documents: [{ ...draft, attributes: attributesIn(attributes) }],
      });
    },
    onSuccess: onClose,
  });
  const remove = (): Promise<void> => client.documents.delete.mutate({ collection, ids: [draft.id] }).then(onClose);
  return (
    <Modal
      opened
      onClose={onClose}
      size="lg"
      title={stored.id ? 'Edit the document' : 'Add a document'}
      closeOnClickOutside={false}
    >
      <Form onSubmit={save.mutate}>
        <Stack gap="sm">
          <TextInput
            label="Id"
            required
            readOnly={Boolean(stored.id)}
            value={draft.id}
            onChange={({ target }) => setDraft({ ...draft, id: target.value })}
          />
          {fields.map((field) => (
            <Textarea
              key={field}
              label={field}
              dir="auto"
              autosize
              maxRows={10}
              value={fieldText(draft, field)}
              onChange={({ target }) => setDraft({ ...draft, fields: { ...draft.fields, [field]: target.value } })}
            />
          ))}
          <JsonInput
            label="Attributes"
            placeholder='{ "year": 2020 }'
            autosize
            maxRows={8}
            value={attributes}
            onChange={setAttributes}
          />
          <Problem error={save.error} />
          <Group justify="end">
            {stored.id && (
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
    </Modal>
  );
}
