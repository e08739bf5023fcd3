import { Alert, SimpleGrid } from '@mantine/core';
import { plot } from '@tandem/report';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Outputs, trpc } from '../../api';
import { Chart } from '../../components/chart';
import { DataTable } from '../../components/data-table';
import { Figures, Page, Section } from '../../components/layout';
import { Loaded } from '../../components/states';
import { count, when } from '../../format';
import { Keys } from './keys';

const LIVE = { refetchInterval: 2000 };

function Traffic({ periods, recent, memoryBytes }: Outputs['system']['traffic']): ReactNode {
  const line = (name: string, value: 'perSecond' | 'medianMs' | 'p99Ms'): Parameters<typeof plot>[1][number] => ({
    name,
    type: 'line',
    points: periods.map((period) => [-period.agoMs / 60_000, period[value] ?? NaN]),
  });
  const ms = (value?: number): string => (value === undefined ? '–' : `${value.toFixed(1)} ms`);
  return (
    <>
      <Figures
        items={[
          ['Searches a second', recent.perSecond.toFixed(1), 'in the last minute'],
          ['Median latency', ms(recent.medianMs), 'in the last minute'],
          ['99th percentile', ms(recent.p99Ms), 'in the last minute'],
          ['Memory', `${count(Math.round(memoryBytes / 2 ** 20))} MB`, 'of this server'],
        ]}
      />
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title="Query rate">
          <Chart
            label="Searches a second over the last ten minutes"
            height={200}
            option={plot({ x: 'minutes', y: 'a second' }, [line('searches', 'perSecond')])}
          />
        </Section>
        <Section title="Latency">
          <Chart
            label="Latency over the last ten minutes"
            height={200}
            option={plot({ x: 'minutes', y: 'ms' }, [line('median', 'medianMs'), line('99th percentile', 'p99Ms')])}
          />
        </Section>
      </SimpleGrid>
    </>
  );
}

export default function SystemPage(): ReactNode {
  const traffic = useQuery(trpc.system.traffic.queryOptions(undefined, LIVE));
  const queues = useQuery(trpc.system.queues.queryOptions(undefined, LIVE));
  const trainers = useQuery(trpc.system.trainers.queryOptions(undefined, LIVE));
  return (
    <Page title="System" lead="The traffic is this server’s. The queues, trainers and keys are shared by all.">
      <Loaded query={traffic}>{(data) => <Traffic {...data} />}</Loaded>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title="Queues">
          <Loaded query={queues}>
            {(all) => (
              <DataTable
                title="Queues"
                head={['Queue', 'Active', 'Waiting', 'Failed']}
                rows={all.map(({ name, active, waiting, failed }) => [name, active, waiting, failed])}
              />
            )}
          </Loaded>
        </Section>
        <Section title="Trainers">
          <Loaded query={trainers}>
            {(all) =>
              all.length ? (
                <DataTable
                  title="Trainers"
                  head={['Trainer', 'Cores', 'Since']}
                  rows={all.map(({ name, cores, startedAt }) => [name, cores, when(startedAt)])}
                />
              ) : (
                <Alert color="red">
                  No trainer is running, so nothing is embedded or tuned. Start one with tandem train-worker.
                </Alert>
              )
            }
          </Loaded>
        </Section>
      </SimpleGrid>
      <Keys />
    </Page>
  );
}
