import { Anchor, Button, Group, NativeSelect, SimpleGrid, Stack, TagsInput, Text, TextInput } from '@mantine/core';
import { isActive, LIMITS, searchableNames } from '@tandem/contracts';
import { useMutation, type UseMutationResult, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { client, type Inputs, trpc } from '../../api';
import { Form } from '../../components/form';
import { Page, Section } from '../../components/layout';
import { Loaded, Problem } from '../../components/states';
import { pathOf, useCan, useCollection } from '../../context';
import { type CollectionState, useCollectionState } from '../collections/collection-state';

type Change = Omit<Inputs['configure'], 'collection'>;

/** The fields that are suggested are those of this many documents. Any other can be typed. */
const SAMPLED_DOCUMENTS = 50;
const PROMOTE = [
  { value: 'auto', label: 'If it proves better, or there are no judgments' },
  { value: 'never', label: 'Never' },
  { value: 'always', label: 'Always' },
];

/** Queues a run that builds another index, and goes to its page. */
export function useConfigure(): UseMutationResult<unknown, Error, Change> {
  const [collection, navigate] = [useCollection(), useNavigate()];
  return useMutation({
    mutationFn: (change: Change) => client.configure.mutate({ collection, ...change }),
    onSuccess: ({ id }) => navigate(pathOf(collection, `runs/${id}`)),
  });
}

function SettingsForm({ name: collection, live, settings }: CollectionState): ReactNode {
  const [edits, setEdits] = useState<Change & { model?: string }>({});
  const { fields = settings.fields, language = settings.language, model = settings.model, promote } = edits;
  const [configure, isAdmin] = [useConfigure(), useCan('admin')];
  const sample = useQuery(trpc.documents.list.queryOptions({ collection, limit: SAMPLED_DOCUMENTS })).data?.items;
  const runs = useQuery(trpc.runs.list.queryOptions({ collection, limit: 1 }, { refetchInterval: 2000 }));
  const active = runs.data?.find(({ status }) => isActive(status));
  const isChanged =
    JSON.stringify([fields, language, model]) !== JSON.stringify([settings.fields, settings.language, settings.model]);
  return (
    <Section
      title={`The index of release ${live}`}
      lead="A change builds a new index beside this one, and makes a release. Searches go on meanwhile, and it can be rolled back."
    >
      <Form onSubmit={() => configure.mutate(edits)}>
        <Stack gap="sm">
          <TagsInput
            label="Fields to search"
            description="In the order that the model reads them. The other values stay as attributes, for filters and facets."
            data={[...new Set(sample?.flatMap(searchableNames))]}
            maxTags={LIMITS.fields}
            readOnly={!isAdmin}
            value={fields}
            onChange={(value) => setEdits({ ...edits, fields: value })}
          />
          <SimpleGrid cols={{ base: 1, sm: 2 }}>
            <TextInput
              label="Language"
              description="A code such as en or de. With und, each document’s is detected."
              required
              readOnly={!isAdmin}
              value={language}
              onChange={({ target }) => setEdits({ ...edits, language: target.value.trim() })}
            />
            <TextInput
              label="Model"
              description="A Hugging Face id, or none for keywords only."
              required
              readOnly={!isAdmin}
              value={model}
              onChange={({ target }) => setEdits({ ...edits, model: target.value.trim() })}
            />
          </SimpleGrid>
          {isAdmin && (
            <NativeSelect
              label="Promote"
              data={PROMOTE}
              value={promote ?? 'auto'}
              onChange={({ target }) => setEdits({ ...edits, promote: target.value as Change['promote'] })}
            />
          )}
          <Problem error={configure.error} />
          <Group justify="end">
            {active && (
              <Anchor component={Link} to={pathOf(collection, `runs/${active.id}`)} size="sm">
                Run {active.id} is under way
              </Anchor>
            )}
            {isAdmin ? (
              <Button type="submit" disabled={!isChanged || !fields.length || !!active} loading={configure.isPending}>
                Build the new index
              </Button>
            ) : (
              <Text size="sm" c="dimmed">
                Changing these needs an admin key.
              </Text>
            )}
          </Group>
        </Stack>
      </Form>
    </Section>
  );
}

export function SettingsPage(): ReactNode {
  const collection = useCollection();
  return (
    <Page title="Settings" lead="What is searched, in which language, and with which model.">
      <Loaded query={useCollectionState(collection)}>{(state) => <SettingsForm key={collection} {...state} />}</Loaded>
    </Page>
  );
}
