import { Card, Group, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';

interface Titled {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

function Heading({ order, title, lead, actions }: Titled & { order: 1 | 2 }): ReactNode {
  return (
    <Group justify="space-between" align="start" gap="xs">
      <div>
        <Title order={order}>{title}</Title>
        {lead && (
          <Text c="dimmed" size="sm" className="users-text">
            {lead}
          </Text>
        )}
      </div>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Page({ children, ...heading }: Titled): ReactNode {
  useDocumentTitle(`${heading.title} · Tandem`);
  return (
    <Stack>
      <Heading order={1} {...heading} />
      {children}
    </Stack>
  );
}

export function Section({ children, ...heading }: Titled): ReactNode {
  return (
    <Card component="section" aria-label={heading.title}>
      <Stack gap="sm">
        <Heading order={2} {...heading} />
        {children}
      </Stack>
    </Card>
  );
}

export function Figures({ items }: { items: [label: string, value: ReactNode, note?: ReactNode][] }): ReactNode {
  return (
    <SimpleGrid cols={{ base: 2, md: items.length }} spacing="sm">
      {items.map(([label, value, note]) => (
        <Card key={label} p="sm">
          <Text size="xs" c="dimmed">
            {label}
          </Text>
          <Text size="xl" fw={650} component="div">
            {value}
          </Text>
          <Text size="xs" c="dimmed" className="users-text">
            {note}
          </Text>
        </Card>
      ))}
    </SimpleGrid>
  );
}
