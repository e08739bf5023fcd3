import { Alert, Button, Card, List, Progress, SimpleGrid, Text } from '@mantine/core';
import { duration, isActive, RUN_STEPS } from '@tandem/contracts';
import { indexChangeLines, plot } from '@tandem/report';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { client, type Outputs, trpc } from '../../api';
import { Chart } from '../../components/chart';
import { Confirm } from '../../components/confirm';
import { Figures, Page, Section } from '../../components/layout';
import { Loaded, Problem } from '../../components/states';
import { VERDICT_COLOURS } from '../../components/verdict';
import { pathOf, useCan, useCollection } from '../../context';
import { count } from '../../format';
import { useConfigure } from '../settings/settings';
import { MinedExamples } from './mined-examples';
import { StatusBadge } from './run-status';
import { outcomeOf } from './runs';
import { useStartRun } from './start-run';

type Run = Outputs['runs']['get'];

function Steps({ kind, status, progress }: Run): ReactNode {
  const steps: readonly string[] = RUN_STEPS[kind];
  const reached = status === 'succeeded' ? steps.length : progress ? steps.indexOf(progress.step) : -1;
  return (
    <Card>
      <SimpleGrid cols={{ base: 3, md: steps.length }} spacing="xs">
        {steps.map((step, i) => (
          <div key={step} aria-current={i === reached ? 'step' : undefined}>
            <Progress
              aria-label={step}
              value={i < reached ? 100 : i === reached ? Math.max(8, 100 * progress!.fraction) : 0}
              color={i === reached && status === 'failed' ? 'red' : undefined}
              animated={i === reached && isActive(status)}
            />
            <Text size="xs" mt={4} fw={i === reached ? 650 : 400} c={i > reached ? 'dimmed' : undefined}>
              {step}
            </Text>
          </div>
        ))}
      </SimpleGrid>
    </Card>
  );
}

function timeFigure({ status, createdAt, updatedAt, details: { endsAtMs } }: Run): [string, string] {
  if (!isActive(status)) return ['Took', duration(Date.parse(updatedAt) - Date.parse(createdAt))];
  if (!endsAtMs) return ['Time left', '…'];
  return ['Time left', endsAtMs > Date.now() ? `about ${duration(endsAtMs - Date.now())}` : 'past the estimate'];
}

function Curves({ losses = [], checkpoints = [] }: Run['details']): ReactNode {
  if (losses.length === 0) return null;
  const curve = (name: string, points: number[][]): ReactNode => (
    <Chart
      label={`${name}, now ${points.at(-1)?.[1].toFixed(3)}`}
      option={plot({ x: 'step', y: name }, [{ name, type: 'line', points }])}
      height={220}
    />
  );
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }}>
      <Section title="Loss">
        {curve(
          'loss',
          losses.map(({ step, loss }) => [step, loss]),
        )}
      </Section>
      <Section title="Checkpoints on held-out queries">
        {curve(
          'nDCG@10',
          checkpoints.map(({ step, score }) => [step, score]),
        )}
      </Section>
    </SimpleGrid>
  );
}

function statusFigure({ status, progress }: Run): [string, ReactNode, ReactNode] {
  return [
    'Status',
    <StatusBadge status={status} />,
    isActive(status) && (progress ? progress.detail : 'Waiting for a trainer'),
  ];
}

function Tuning(run: Run): ReactNode {
  const { details } = run;
  const { queries, synthetic } = details.data ?? {};
  return (
    <>
      <Figures
        items={[
          statusFigure(run),
          [...timeFigure(run), details.budgetMinutes && `Budget: ${details.budgetMinutes} minutes of training`],
          [
            'Device',
            details.device ?? '…',
            details.pairsPerSecond && `${details.pairsPerSecond.toFixed(1)} pairs a second`,
          ],
          [
            `${synthetic ? 'Synthetic' : 'Training'} queries`,
            queries ? count(queries.encoder + queries.fusion) : '…',
            queries && `${count(queries.dev)} for the gate, ${count(queries.test)} for the report`,
          ],
        ]}
      />
      <Curves {...details} />
      {details.examples && <MinedExamples examples={details.examples} />}
    </>
  );
}

function Configuring(run: Extract<Run, { kind: 'configure' }>): ReactNode {
  return (
    <>
      <Figures items={[statusFigure(run), ...(isActive(run.status) ? [] : [timeFigure(run)])]} />
      <Section title={`Changes to release ${run.plan.baseRelease}`}>
        <List size="sm" spacing="xs" className="users-text">
          {indexChangeLines({ ...run.plan, texts: run.details.texts }).map((line) => (
            <List.Item key={line}>{line}</List.Item>
          ))}
        </List>
      </Section>
    </>
  );
}

function RunView(run: Run): ReactNode {
  return (
    <>
      {!isActive(run.status) && (
        <Alert
          color={run.status === 'failed' ? 'red' : VERDICT_COLOURS[run.gate?.verdict ?? 'unproven']}
          className="users-text"
        >
          {outcomeOf(run)}
        </Alert>
      )}
      <Steps {...run} />
      {run.kind === 'tune' ? <Tuning {...run} /> : <Configuring {...run} />}
    </>
  );
}

export default function RunPage(): ReactNode {
  const [collection, runId] = [useCollection(), Number(useParams().run)];
  const run = useQuery(
    trpc.runs.get.queryOptions(
      { runId },
      { refetchInterval: ({ state }) => (!state.data || isActive(state.data.status) ? 700 : false) },
    ),
  );
  const [tune, configure, isAdmin] = [useStartRun(), useConfigure(), useCan('admin')];
  const retry = ({ kind, settings }: Run): void =>
    kind === 'tune' ? tune.mutate(settings) : configure.mutate(settings);
  const actions = run.data && (
    <>
      {isAdmin && isActive(run.data.status) && (
        <Confirm
          label="Cancel the run"
          color="red"
          question={`Cancel run ${runId}?`}
          onConfirm={() => client.runs.cancel.mutate({ runId })}
        >
          It stops within a step, and leaves no release.
        </Confirm>
      )}
      {isAdmin && !isActive(run.data.status) && (run.data.kind === 'tune' || !run.data.release) && (
        <Button variant="default" loading={tune.isPending || configure.isPending} onClick={() => retry(run.data)}>
          Run again
        </Button>
      )}
      {run.data.release && (
        <Button component={Link} to={pathOf(collection, 'releases', { release: `${run.data.release}` })}>
          See the report
        </Button>
      )}
    </>
  );
  return (
    <Page title={`Run ${runId}`} actions={actions}>
      <Problem error={tune.error ?? configure.error} />
      <Loaded query={run}>{(data) => <RunView {...data} />}</Loaded>
    </Page>
  );
}
