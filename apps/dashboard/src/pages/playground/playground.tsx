import { SimpleGrid, TagsInput } from '@mantine/core';
import { type Filter, type Method, messageOf, parseFilter } from '@tandem/contracts';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { trpc } from '../../api';
import { Page } from '../../components/layout';
import { QueryBox, useAddress } from '../../components/query-box';
import { Empty, Loaded } from '../../components/states';
import { useCan, useCollection } from '../../context';
import { Facets } from './facets';
import { type Choice, type Choices, Side, useRanking } from './side';

function filterOf(conditions: string[]): { filter?: Filter; problem?: string } {
  try {
    return { filter: conditions.length ? { and: conditions.map(parseFilter) } : undefined };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

function Comparison({ query, filter, choices }: { query: string; filter?: Filter; choices: Choices }): ReactNode {
  const [address, change] = useAddress();
  const [alphas, setAlphas] = useState<Record<string, number | undefined>>({});
  const choiceOf = (side: 'a' | 'b', usual?: Method): Choice => {
    const release =
      choices.find(({ number }) => number === Number(address.get(`${side}Release`))) ??
      choices.find(({ live }) => live)!;
    const asked = address.get(`${side}Method`) ?? (address.has(`${side}Release`) ? undefined : usual);
    const method = release.methods.find((name) => name === asked) ?? release.method;
    return { release, method, alpha: method === 'static' || method === 'leser' ? alphas[side] : undefined };
  };
  const sides = { a: choiceOf('a', 'bm25'), b: choiceOf('b') };
  const rankings = { a: useRanking(query, filter, sides.a), b: useRanking(query, filter, sides.b) };
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
      {(['a', 'b'] as const).map((side) => (
        <Side
          key={side}
          title={side === 'a' ? 'Left' : 'Right'}
          choices={choices}
          choice={sides[side]}
          ranking={rankings[side]}
          compared={side === 'b' ? rankings.a.order : undefined}
          onChoose={(release, method) => change({ [`${side}Release`]: `${release}`, [`${side}Method`]: method })}
          onAlpha={(alpha) => setAlphas({ ...alphas, [side]: alpha })}
        />
      ))}
    </SimpleGrid>
  );
}

export function PlaygroundPage(): ReactNode {
  const collection = useCollection();
  const query = useAddress()[0].get('q') ?? '';
  const [conditions, setConditions] = useState<string[]>([]);
  const { filter, problem } = filterOf(conditions);
  const [choices, canCompare] = [useQuery(trpc.releases.methods.queryOptions({ collection })), useCan('write')];
  return (
    <Page title="Playground" lead="One query, ranked two ways.">
      <QueryBox />
      <TagsInput
        aria-label="Filters"
        placeholder="Add a filter, such as year>=2000"
        splitChars={[]}
        value={conditions}
        onChange={setConditions}
        error={problem}
      />
      {query ? (
        <>
          <Facets
            query={query}
            filter={filter}
            onPick={(condition) => setConditions([...new Set([...conditions, condition])])}
          />
          <Loaded query={choices}>
            {(all) => (
              <Comparison query={query} filter={filter} choices={all.filter(({ live }) => live || canCompare)} />
            )}
          </Loaded>
        </>
      ) : (
        <Empty title="Type a query">
          Compare two methods or two releases, and open any hit’s score to see where it came from.
        </Empty>
      )}
    </Page>
  );
}
