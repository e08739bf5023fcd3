import { Card, Divider, Group, NativeSelect, Slider, Stack, Text } from '@mantine/core';
import { type Filter, idsOf, type Method } from '@tandem/contracts';
import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { Fragment, lazy, type ReactNode, Suspense } from 'react';
import { type Outputs, trpc } from '../../api';
import { Loaded } from '../../components/states';
import { useCollection } from '../../context';
import { HitView } from './hit';

const Distribution = lazy(() => import('./distribution'));

export type Choices = Outputs['releases']['methods'];

export interface Choice {
  release: Choices[number];
  method: Method;
  alpha?: number;
}

interface Ranking {
  page: UseQueryResult<Outputs['search'], { message: string }>;
  /** The ids far beyond the page, for rank changes. */
  order?: string[];
}

export function useRanking(query: string, filter: Filter | undefined, { release, method, alpha }: Choice): Ranking {
  const request = {
    collection: useCollection(),
    query,
    filter,
    method,
    alpha,
    release: release.live ? undefined : release.number,
    log: false,
  };
  const options = { placeholderData: keepPreviousData };
  const page = useQuery(trpc.search.queryOptions({ ...request, highlight: true, explain: true }, options));
  const all = useQuery(trpc.search.queryOptions({ ...request, content: false, limit: 100 }, options));
  return { page, order: all.data && idsOf(all.data.hits) };
}

interface Props {
  title: string;
  choices: Choices;
  choice: Choice;
  ranking: Ranking;
  /** The other side's order. */
  compared?: string[];
  onChoose: (release: number, method: string) => void;
  onAlpha: (alpha: number) => void;
}

export function Side({
  title,
  choices,
  choice: { release, method, alpha },
  ranking,
  compared,
  onChoose,
  onAlpha,
}: Props): ReactNode {
  const shownAlpha = alpha ?? ranking.page.data?.alpha ?? 0.5;
  return (
    <Card component="section" aria-label={`${title} ranking`}>
      <Stack gap="sm">
        <Group grow gap="xs">
          <NativeSelect
            aria-label={`${title} release`}
            data={choices.map(({ number, live }) => ({
              value: `${number}`,
              label: `Release ${number}${live ? ' (live)' : ''}`,
            }))}
            value={release.number}
            onChange={({ target }) => onChoose(Number(target.value), '')}
          />
          <NativeSelect
            aria-label={`${title} method`}
            data={release.methods.map((name) => ({
              value: name,
              label: name === release.method ? `${name} (chosen)` : name,
            }))}
            value={method}
            onChange={({ target }) => onChoose(release.number, target.value)}
          />
        </Group>
        {(method === 'static' || method === 'leser') && (
          <Group gap="xs" wrap="nowrap" fz="xs" c="dimmed">
            Keywords
            <Slider
              flex={1}
              min={0}
              max={1}
              step={0.01}
              label={null}
              thumbLabel={`${title} alpha`}
              value={shownAlpha}
              onChange={onAlpha}
            />
            <span>Meaning, alpha {shownAlpha.toFixed(2)}</span>
          </Group>
        )}
        <Loaded query={ranking.page}>
          {({ hits, distribution, alpha: predicted, corrections = [] }) => (
            <>
              <Suspense>{distribution && <Distribution shares={distribution} alpha={predicted!} />}</Suspense>
              {corrections.map(({ word, term }) => (
                <Text key={word + term} size="xs" c="dimmed">
                  Searched “{term}” for “{word}”.
                </Text>
              ))}
              {hits.length === 0 && <Text c="dimmed">Nothing was found.</Text>}
              {hits.map((hit, rank) => (
                <Fragment key={hit.id}>
                  <Divider />
                  <HitView hit={hit} rank={rank} otherRank={compared?.indexOf(hit.id)} />
                </Fragment>
              ))}
            </>
          )}
        </Loaded>
      </Stack>
    </Card>
  );
}
