import { Anchor, Badge, Button, Card, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Page } from '../../components/layout';
import { Empty, Loaded } from '../../components/states';
import { trpc } from '../../api';
import { pathOf, useCan } from '../../context';
import { count } from '../../format';
import { indexState, useCollectionState } from './collection-state';
import { UploadDialog } from './upload';

function CollectionCard({ name }: { name: string }): ReactNode {
  const [state, canWrite] = [useCollectionState(name), useCan('write')];
  return (
    <Card>
      <Stack gap="xs">
        <Title order={2}>
          <Anchor
            component={Link}
            to={pathOf(name, canWrite ? 'documents' : 'playground')}
            inherit
            className="users-text"
          >
            {name}
          </Anchor>
        </Title>
        <Loaded query={state}>
          {(collection) => (
            <>
              <Text size="sm">
                {count(collection.counts.documents)} documents, {count(collection.counts.judgments)} judgments
              </Text>
              <Text size="xs" c="dimmed" truncate>
                {collection.settings.model === 'none' ? 'Keywords only' : collection.settings.model}
              </Text>
              <Group gap="xs">
                <Badge>
                  Release {collection.live}: {collection.method}
                </Badge>
                <Badge color={indexState(collection).colour}>{indexState(collection).label}</Badge>
              </Group>
            </>
          )}
        </Loaded>
      </Stack>
    </Card>
  );
}

export function CollectionsPage(): ReactNode {
  const collections = useQuery(trpc.collections.list.queryOptions());
  const [isAdding, dialog] = useDisclosure();
  const add = useCan('write') && (
    <Button leftSection={<Plus size={16} />} onClick={dialog.open}>
      New collection
    </Button>
  );
  return (
    <Page
      title="Collections"
      lead="Each has its own documents, judgments and releases."
      actions={collections.data?.length ? add : undefined}
    >
      <Loaded query={collections}>
        {(all) =>
          all.length ? (
            <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }}>
              {all.map(({ name }) => (
                <CollectionCard key={name} name={name} />
              ))}
            </SimpleGrid>
          ) : (
            <Empty title="No collections yet" action={add}>
              Upload your documents to search them at once. Add queries and judgments, now or later, and Tandem tunes
              itself on them.
            </Empty>
          )
        }
      </Loaded>
      {isAdding && <UploadDialog onClose={dialog.close} />}
    </Page>
  );
}
