import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { client } from '../../api';
import { Confirm } from '../../components/confirm';
import { useCan, useCollection } from '../../context';
import { useCollectionState } from '../collections/collection-state';

const DAYS = 30;

export function LogSwitch(): ReactNode {
  const [collection, isAdmin] = [useCollection(), useCan('admin')];
  const days = useCollectionState(collection).data?.logDays;
  if (days === undefined) return null;
  return (
    <Group gap="xs">
      <Text size="sm" c="dimmed">
        {days ? `Real searches are logged for ${days} days, and come first here.` : 'Real searches are not logged.'}
      </Text>
      {isAdmin && (
        <Confirm
          size="compact-sm"
          label={days ? 'Stop the log' : 'Start a log'}
          question={days ? 'Stop the query log?' : 'Log searches?'}
          onConfirm={() => client.log.retain.mutate({ collection, days: days ? null : DAYS })}
        >
          {days
            ? 'What it holds is deleted.'
            : `Each query’s text is kept for ${DAYS} days after it was last seen, without who asked it.`}
        </Confirm>
      )}
    </Group>
  );
}
