import { Anchor, Button, Group } from '@mantine/core';
import { isActive } from '@tandem/contracts';
import { releaseFate, verdictLine } from '@tandem/report';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { type Outputs, trpc } from '../../api';
import { DataTable } from '../../components/data-table';
import { Page, Section } from '../../components/layout';
import { Empty, Loaded } from '../../components/states';
import { VerdictBadge } from '../../components/verdict';
import { pathOf, useCan, useCollection } from '../../context';
import { when } from '../../format';
import { StatusBadge } from './run-status';
import { StartRun } from './start-run';

const PAGE_SIZE = 10;

export function outcomeOf(run: Outputs['runs']['get']): string {
  const { release, gate, message, progress } = run;
  if (release) return `${gate ? `${verdictLine(gate)} ` : ''}${releaseFate(run, 'went live')}`;
  return message ?? (progress ? `Reached ${progress.step}.` : 'No trainer has taken it.');
}

export function RunsPage(): ReactNode {
  const collection = useCollection();
  const [before, setBefore] = useState<number>();
  const runs = useQuery(
    trpc.runs.list.queryOptions({ collection, before, limit: PAGE_SIZE }, { refetchInterval: 2000 }),
  );
  return (
    <Page title="Runs" lead="A run makes a candidate release.">
      {useCan('admin') && <StartRun isBusy={runs.data?.some(({ status }) => isActive(status)) ?? false} />}
      <Loaded query={runs}>
        {(page) =>
          page.length || before ? (
            <Section title="History">
              <DataTable
                title="Runs"
                head={['Run', 'Gate', 'Status', 'Kind', 'Started', 'Outcome']}
                wraps={[5]}
                rows={page.toReversed().map((run) => [
                  <Anchor component={Link} to={pathOf(collection, `runs/${run.id}`)} size="sm">
                    Run {run.id}
                  </Anchor>,
                  <VerdictBadge gate={run.gate} />,
                  <StatusBadge status={run.status} />,
                  run.kind,
                  when(run.createdAt),
                  outcomeOf(run),
                ])}
              />
              {(before ?? page.length === PAGE_SIZE) && (
                <Group justify="end" gap="xs">
                  <Button variant="default" disabled={!before} onClick={() => setBefore(undefined)}>
                    Newest
                  </Button>
                  <Button variant="default" disabled={page.length < PAGE_SIZE} onClick={() => setBefore(page[0].id)}>
                    Older
                  </Button>
                </Group>
              )}
            </Section>
          ) : (
            <Empty title="No runs yet">
              The live release keeps serving while a run trains, and stays unless the new one proves better.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
