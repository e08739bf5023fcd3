import { Button, SimpleGrid, TagsInput } from '@mantine/core';
import { type Filter, filterSchema, type Method, messageOf, parseFilter } from '@tandem/contracts';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { trpc } from '../../api';
import { Page } from '../../components/layout';
import { QueryBox, useAddress } from '../../components/query-box';
import { Empty, Loaded } from '../../components/states';
import { useCan, useCollection } from '../../context';
import { Facets } from './facets';
import { type Choice, type Choices, Side, useOrder } from './side';

/** A condition that cannot be read is named and left out, and the others hold. */
function filterOf(conditions: string[]): { filter?: Filter; problem?: string } {
  const and: Filter[] = [];
  const problems: string[] = [];
  for (const condition of conditions) {
    try {
      const { data, error } = filterSchema.safeParse(parseFilter(condition));
      if (error) throw new Error(`It is no filter: ${error.issues[0].message}.`);
      and.push(data);
    } catch (error) {
      problems.push(`“${condition}” is left out. ${messageOf(error)}`);
    }
  }
  return { filter: and.length ? { and } : undefined, problem: problems.join(' ') };
}

function Comparison({ query, filter, choices }: { query: string; filter?: Filter; choices: Choices }): ReactNode {
  const [address, change] = useAddress();
  const [alphas, setAlphas] = useState<Record<string, number | undefined>>({});
  const canCompare = useCan('write');
  const allowed = choices.filter(({ live }) => live || canCompare);
  /** What the address asks for, or else why that cannot be shown. Nothing is shown in its place. */
  const choiceOf = (side: 'a' | 'b', usual?: Method): Choice | string => {
    const [number, named] = [address.get(`${side}Release`), address.get(`${side}Method`)];
    const release = choices.find((each) => (number ? `${each.number}` === number : each.live));
    if (!release) return `There is no release ${number}. It may have been pruned.`;
    if (!allowed.includes(release)) return `Release ${number} is not live, and this key may search only the live one.`;
    const asked = named || (number ? undefined : usual) || release.method;
    const method = release.methods.find((name) => name === asked);
    if (!method) return `Release ${release.number} has no method “${asked}”.`;
    return { release, method, alpha: method === 'static' || method === 'leser' ? alphas[side] : undefined };
  };
  const [a, b] = [choiceOf('a', 'bm25'), choiceOf('b')];
  const search = { query, filter };
  const comparedWith = useOrder(search, typeof a === 'string' ? undefined : a);
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
      {Object.entries({ a, b }).map(([side, choice]) => {
        const title = side === 'a' ? 'Left' : 'Right';
        const choose = (release: number | '', method: string): void =>
          change({ [`${side}Release`]: `${release}`, [`${side}Method`]: method });
        return typeof choice === 'string' ? (
          <Empty
            key={side}
            title={`The ${title.toLowerCase()} ranking cannot be shown`}
            action={<Button onClick={() => choose('', '')}>Use the live release</Button>}
          >
            {choice}
          </Empty>
        ) : (
          <Side
            key={side}
            title={title}
            search={search}
            choices={allowed}
            choice={choice}
            compared={side === 'b' ? comparedWith : undefined}
            onChoose={choose}
            onAlpha={(alpha) => setAlphas({ ...alphas, [side]: alpha })}
          />
        );
      })}
    </SimpleGrid>
  );
}

export function PlaygroundPage(): ReactNode {
  const collection = useCollection();
  const query = useAddress()[0].get('q') ?? '';
  const [conditions, setConditions] = useState<string[]>([]);
  const { filter, problem } = filterOf(conditions);
  const choices = useQuery(trpc.releases.methods.queryOptions({ collection }));
  return (
    <Page title="Playground" lead="One query, ranked two ways.">
      <QueryBox />
      <TagsInput
        aria-label="Filters"
        placeholder="Add a filter, such as year>=2000"
        splitChars={[]}
        isDuplicate={(condition, given) => given.includes(condition)}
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
          <Loaded query={choices}>{(all) => <Comparison query={query} filter={filter} choices={all} />}</Loaded>
        </>
      ) : (
        <Empty title="Type a query">
          Compare two methods or two releases, and open any hit’s score to see where it came from.
        </Empty>
      )}
    </Page>
  );
}
