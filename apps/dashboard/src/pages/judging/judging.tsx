import { Badge, Button, Group, Stack, Tabs, Text } from '@mantine/core';
import { signed } from '@tandem/contracts';
import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode } from 'react';
import { client, trpc } from '../../api';
import { Confirm } from '../../components/confirm';
import { DocumentText, FetchedDocument } from '../../components/document-text';
import { Page } from '../../components/layout';
import { QueryBox, useAddress } from '../../components/query-box';
import { Empty, Loaded, Loading } from '../../components/states';
import { useCollection } from '../../context';
import { GradingList } from './grading';
import { LogSwitch } from './log-switch';

/** Each list is read afresh when it is opened, and then holds still while it is graded. */
const STILL = { gcTime: 0, refetchOnWindowFocus: false };
const WHY = { feedback: 'Searchers gave feedback', disputed: 'The two sides disagree', 'high rank': 'Ranks high' };

function PairHeading({ query, children }: { query: string; children: ReactNode }): ReactNode {
  return (
    <Group gap="xs">
      <Text fw={650} dir="auto" flex="1 1 280px" className="users-text">
        {query}
      </Text>
      {children}
    </Group>
  );
}

function DeleteQuery({ query }: { query: string }): ReactNode {
  const collection = useCollection();
  const { data } = useQuery(trpc.judgments.find.queryOptions({ collection, query }, STILL));
  if (!data?.judgments.length) return null;
  return (
    <Confirm
      label="Delete this query"
      color="red"
      ml="auto"
      question={`Delete “${data.text}”?`}
      onConfirm={() => client.judgments.deleteQueries.mutate({ collection, ids: [data.id] })}
    >
      All its judgments go for good, and not only those of the hits on this page.
    </Confirm>
  );
}

function Hits({ query }: { query: string }): ReactNode {
  const collection = useCollection();
  const found = useQuery(trpc.search.queryOptions({ collection, query, highlight: true, log: false }, STILL));
  const judged = useQuery(trpc.judgments.find.queryOptions({ collection, query }, STILL));
  if (found.data?.hits.length === 0) return <Empty title="Nothing was found">Try other words.</Empty>;
  return (
    <Loaded query={judged}>
      {({ id: queryId, text, judgments }) => (
        <Loaded query={found}>
          {({ hits }) => (
            <GradingList
              key={judged.dataUpdatedAt}
              items={hits.map((hit, rank) => {
                const { author, ...judgment } = judgments.find(({ documentId }) => documentId === hit.id) ?? {};
                const heading = (
                  <Text size="xs" c="dimmed" truncate>
                    {rank + 1}. {hit.id}
                    {author && `, judged by ${author}`}
                  </Text>
                );
                return {
                  ...judgment,
                  queryId,
                  query: text,
                  documentId: hit.id,
                  heading,
                  body: <DocumentText {...hit} />,
                };
              })}
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function Queue(): ReactNode {
  const queue = useQuery(trpc.judgments.suggest.queryOptions({ collection: useCollection() }, STILL));
  return (
    <Stack>
      <LogSwitch />
      <Loaded query={queue}>
        {({ items }) =>
          items.length ? (
            <>
              <GradingList
                items={items.map((pair) => ({
                  ...pair,
                  heading: (
                    <PairHeading query={pair.query}>
                      <Badge color="gray">{WHY[pair.why]}</Badge>
                      {pair.searches > 0 && <Badge color="gray">Searched {pair.searches}×</Badge>}
                    </PairHeading>
                  ),
                  body: <FetchedDocument id={pair.documentId} />,
                }))}
              />
              <Button
                variant="default"
                loading={queue.isFetching}
                onClick={() => void queue.refetch().then(() => scrollTo(0, 0))}
              >
                Next pairs
              </Button>
            </>
          ) : (
            <Empty title="Nothing is waiting">Pairs come from the collection’s queries and from the query log.</Empty>
          )
        }
      </Loaded>
    </Stack>
  );
}

function Suspects(): ReactNode {
  const audit = useQuery(trpc.judgments.audit.queryOptions({ collection: useCollection() }, STILL));
  if (audit.isPending)
    return <Loading note="Checking every judgment against the others. Thousands take a few seconds." />;
  return (
    <Loaded query={audit}>
      {({ items, queries }) =>
        items.length ? (
          <GradingList
            items={items.map(({ ndcg, correctedNdcg, ...suspect }) => ({
              ...suspect,
              heading: (
                <>
                  <PairHeading query={suspect.query}>
                    <Badge color="red">{Math.round(100 * suspect.doubt)}% of the evidence disagrees</Badge>
                  </PairHeading>
                  <Text size="xs" c="dimmed">
                    Graded {suspect.grade}
                    {suspect.author && ` by ${suspect.author}`}. With a {suspect.suggested}, this query’s nDCG@10 goes
                    from {ndcg.toFixed(2)} to {correctedNdcg.toFixed(2)}, and the mean of all {queries} by{' '}
                    {signed((correctedNdcg - ndcg) / queries)}.
                  </Text>
                </>
              ),
              body: <FetchedDocument id={suspect.documentId} />,
            }))}
          />
        ) : (
          <Empty title="No label looks wrong">
            A label is suspect when similar queries’ labels and the document’s words contradict it.
          </Empty>
        )
      }
    </Loaded>
  );
}

export function JudgingPage(): ReactNode {
  const [address, change] = useAddress();
  const query = address.get('q')?.trim();
  return (
    <Page title="Judging" lead="Your grades are what a tuning run learns from, and what it is tested on.">
      <Tabs value={address.get('tab') ?? 'search'} onChange={(tab) => change({ tab: tab! })} keepMounted={false}>
        <Tabs.List mb="md">
          <Tabs.Tab value="search">Search</Tabs.Tab>
          <Tabs.Tab value="queue">Worth judging</Tabs.Tab>
          <Tabs.Tab value="suspects">Suspect labels</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="search">
          <Stack>
            <QueryBox />
            {query ? (
              <Fragment key={query}>
                <Hits query={query} />
                <DeleteQuery query={query} />
              </Fragment>
            ) : (
              <Empty title="Search, then grade the hits">
                About 30 judged queries are enough for a first run. A few hundred prove a gain.
              </Empty>
            )}
          </Stack>
        </Tabs.Panel>
        <Tabs.Panel value="queue">
          <Queue />
        </Tabs.Panel>
        <Tabs.Panel value="suspects">
          <Suspects />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
