import { Card, Divider, Group, NativeSelect, Slider, Stack, Text } from '@mantine/core';
import { type Filter, idsOf, type Method } from '@tandem/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Fragment, lazy, type ReactNode, Suspense, useEffect } from 'react';
import { type Inputs, type Outputs, queryClient, trpc } from '../../api';
import { Loaded } from '../../components/states';
import { useCan, useCollection } from '../../context';
import { HitView } from './hit';

const Distribution = lazy(() => import('./distribution'));

export type Choices = Outputs['releases']['methods'];

export interface Choice {
  release: Choices[number];
  method: Method;
  alpha?: number;
}

interface Search {
  query: string;
  filter?: Filter;
}

/** A key that may name a release always does, since another may have gone live after the page was loaded. */
function useRequest(search: Search, choice?: Choice): Inputs['search'] {
  const release = useCan('write') ? choice?.release.number : undefined;
  return { collection: useCollection(), ...search, method: choice?.method, alpha: choice?.alpha, release, log: false };
}

/** The ids far beyond the page, for rank changes. */
export function useOrder(search: Search, choice?: Choice): string[] | undefined {
  const { data } = useQuery(
    trpc.search.queryOptions(
      { ...useRequest(search, choice), content: false, limit: 100 },
      { placeholderData: keepPreviousData, enabled: Boolean(choice) },
    ),
  );
  return choice && data && idsOf(data.hits);
}

interface Props {
  title: string;
  search: Search;
  choices: Choices;
  choice: Choice;
  /** The other side's order. */
  compared?: string[];
  onChoose: (release: number, method: string) => void;
  onAlpha: (alpha: number) => void;
}

export function Side({ title, search, choices, choice, compared, onChoose, onAlpha }: Props): ReactNode {
  const { release, method, alpha } = choice;
  const page = useQuery(
    trpc.search.queryOptions(
      { ...useRequest(search, choice), highlight: true, explain: true },
      { placeholderData: keepPreviousData },
    ),
  );
  const isOutdated = page.isSuccess && !page.isPlaceholderData && page.data.release !== release.number;
  useEffect(() => {
    if (isOutdated) void queryClient.invalidateQueries(trpc.releases.methods.queryFilter());
  }, [isOutdated]);
  const shownAlpha = alpha ?? page.data?.alpha ?? 0.5;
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
        <Loaded query={page}>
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
