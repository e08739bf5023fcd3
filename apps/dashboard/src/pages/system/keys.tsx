import { Button, Code, CopyButton, Group, Modal, NativeSelect, Stack, TagsInput, Text, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { Caller, Scope } from '@tandem/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { client, trpc } from '../../api';
import { Confirm } from '../../components/confirm';
import { DataTable } from '../../components/data-table';
import { Form } from '../../components/form';
import { Section } from '../../components/layout';
import { Loaded, Problem } from '../../components/states';
import { when } from '../../format';

const SCOPES = [
  { value: 'search', label: 'search: queries and feedback' },
  { value: 'write', label: 'write: also documents and judgments' },
  { value: 'admin', label: 'admin: also runs, releases and keys' },
];

function reachOf({ scope, collections }: Caller): string {
  return `${scope} rights on ${collections.length ? `only ${collections.join(', ')}` : 'all collections, now and later'}`;
}

function NewKey({ onClose }: { onClose: () => void }): ReactNode {
  const [key, setKey] = useState<Caller>({ name: '', scope: 'search', collections: [] });
  const names = useQuery(trpc.collections.list.queryOptions()).data?.map(({ name }) => name);
  const unknown = key.collections.filter((name) => names && !names.includes(name));
  const create = useMutation(trpc.keys.create.mutationOptions({ gcTime: 0 }));
  return (
    <Modal opened onClose={onClose} title="New API key" closeOnClickOutside={false}>
      {create.data ? (
        <Stack>
          <Text size="sm">
            The key has {reachOf(key)}. Copy it now. Only its hash is stored, so it cannot be shown again.
          </Text>
          <Code className="users-text">{create.data.secret}</Code>
          <CopyButton value={create.data.secret}>
            {({ copied, copy }) => <Button onClick={copy}>{copied ? 'Copied' : 'Copy'}</Button>}
          </CopyButton>
        </Stack>
      ) : (
        <Form onSubmit={() => create.mutate(key)}>
          <Stack>
            <TextInput
              label="Name"
              required
              data-autofocus
              value={key.name}
              onChange={({ target }) => setKey({ ...key, name: target.value })}
            />
            <NativeSelect
              label="Scope"
              data={SCOPES}
              value={key.scope}
              onChange={({ target }) => setKey({ ...key, scope: target.value as Scope })}
            />
            <TagsInput
              label="Collections"
              placeholder={key.collections.length ? '' : 'All'}
              data={names}
              isDuplicate={(name, chosen) => chosen.includes(name)}
              value={key.collections}
              onChange={(collections) => setKey({ ...key, collections: collections.map((name) => name.trim()) })}
            />
            <Text size="sm" role="status" className="users-text">
              The key will have <strong>{reachOf(key)}</strong>.
              {unknown.length > 0 && ` No collection is named ${unknown.join(' or ')} yet.`}
            </Text>
            <Problem error={create.error} />
            <Group justify="end">
              <Button type="submit" loading={create.isPending}>
                Make the key
              </Button>
            </Group>
          </Stack>
        </Form>
      )}
    </Modal>
  );
}

export function Keys(): ReactNode {
  const keys = useQuery(trpc.keys.list.queryOptions());
  const [isAdding, dialog] = useDisclosure();
  return (
    <Section
      title="API keys"
      lead="Beside the server’s own admin key."
      actions={<Button onClick={dialog.open}>New key</Button>}
    >
      <Loaded query={keys}>
        {(all) =>
          all.length > 0 && (
            <DataTable
              title="API keys"
              head={['Name', 'Scope', 'Collections', 'Made', '']}
              rows={all.map(({ id, name, scope, collections, createdAt, revokedAt }) => [
                name,
                scope,
                collections.join(', ') || 'all',
                when(createdAt),
                revokedAt ? (
                  `Revoked ${when(revokedAt)}`
                ) : (
                  <Confirm
                    size="compact-sm"
                    label="Revoke"
                    color="red"
                    question={`Revoke ${name}?`}
                    onConfirm={() => client.keys.revoke.mutate({ id })}
                  >
                    Whatever uses this key is refused from now on.
                  </Confirm>
                ),
              ])}
            />
          )
        }
      </Loaded>
      {isAdding && <NewKey onClose={dialog.close} />}
    </Section>
  );
}
