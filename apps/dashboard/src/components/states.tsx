import { Alert, Button, Card, Skeleton, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';

interface Failure {
  message: string;
}

export function Problem({ error, onRetry }: { error?: Failure | null; onRetry?: () => void }): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" className="users-text">
      {error.message === 'Failed to fetch' ? 'The server cannot be reached.' : error.message}
      {onRetry && (
        <Button variant="default" size="compact-sm" ml="sm" onClick={onRetry}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

export function Loading({ note }: { note?: string }): ReactNode {
  return (
    <Stack role="status" aria-label="Loading" gap="xs" miw={160}>
      {note && (
        <Text size="sm" c="dimmed">
          {note}
        </Text>
      )}
      {[0, 1, 2].map((row) => (
        <Skeleton key={row} h={48} />
      ))}
    </Stack>
  );
}

export function Empty({
  title,
  children,
  action,
}: {
  title: string;
  children: ReactNode;
  action?: ReactNode;
}): ReactNode {
  return (
    <Card p="xl">
      <Stack align="center" gap="xs" ta="center">
        <Title order={2}>{title}</Title>
        <Text c="dimmed" size="sm" maw={480}>
          {children}
        </Text>
        {action}
      </Stack>
    </Card>
  );
}

/** A query's data, or else its loading or error state. */
export function Loaded<T>({
  query,
  children,
}: {
  query: { data?: T; error: Failure | null; refetch(): unknown };
  children: (data: T) => ReactNode;
}): ReactNode {
  if (query.error) return <Problem error={query.error} onRetry={() => void query.refetch()} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}
