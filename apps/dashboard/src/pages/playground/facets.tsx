import { Button, Group, Stack, Text } from '@mantine/core';
import { type Filter, textCondition } from '@tandem/contracts';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { trpc } from '../../api';
import { useCollection } from '../../context';
import { count } from '../../format';

const SHOWN = { fields: 4, values: 6, valueCharacters: 40 };

/** Counts the attributes of the keyword matches. One that is long text, or differs in every hit, makes no facet. */
export function Facets({
  query,
  filter,
  onPick,
}: {
  query: string;
  filter?: Filter;
  onPick: (condition: string) => void;
}): ReactNode {
  const request = { collection: useCollection(), query, filter, method: 'bm25', log: false } as const;
  const hits = useQuery(trpc.search.queryOptions({ ...request, limit: 20 })).data?.hits ?? [];
  const values = new Map<string, string[]>();
  for (const { attributes, language } of hits) {
    for (const [field, value] of Object.entries({ ...(language && { language }), ...attributes }))
      values.set(field, [...(values.get(field) ?? []), ...[value].flat().map(String)]);
  }
  const facets = [...values]
    .filter(([, all]) => new Set(all).size < all.length && all.every(({ length }) => length <= SHOWN.valueCharacters))
    .map(([field]) => field)
    .slice(0, SHOWN.fields);
  const { data } = useQuery(
    trpc.search.queryOptions(
      { ...request, limit: 1, content: false, facets, facetSize: SHOWN.values },
      { enabled: facets.length > 0 },
    ),
  );
  if (!data?.facets) return null;
  return (
    <Stack gap={6} role="group" aria-label={`Facets of ${data.matched} keyword matches`}>
      {data.facets.map(({ field, values: counted }) => (
        <Group key={field} gap={6}>
          <Text size="xs" c="dimmed" miw={64}>
            {field}
          </Text>
          {counted.map(({ value, count: times }) => (
            <Button
              key={value}
              variant="default"
              size="compact-xs"
              fw={400}
              onClick={() => onPick(textCondition(field, value))}
            >
              <bdi>{value}</bdi>&nbsp;({count(times)})
            </Button>
          ))}
        </Group>
      ))}
    </Stack>
  );
}
