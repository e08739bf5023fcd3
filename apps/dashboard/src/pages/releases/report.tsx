import { Alert, Anchor, List, SimpleGrid } from '@mantine/core';
import { type QueryChange, type Report, signed } from '@tandem/contracts';
import { alphaChart, changeTable, intervalChart, methodTable, percent, type ReportTable } from '@tandem/report';
import { segmentTable, selectionTable, shownSplit, summaryLines } from '@tandem/report';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Chart } from '../../components/chart';
import { DataTable } from '../../components/data-table';
import { Figures, Section } from '../../components/layout';
import { VERDICT_COLOURS } from '../../components/verdict';
import { pathOf, useCollection } from '../../context';

const SHOWN_CHANGES = 8;

function TableSection({
  title,
  head,
  rows,
  wraps,
}: Omit<ReportTable, 'rows'> & { rows: ReactNode[][]; wraps?: number[] }): ReactNode {
  return (
    <Section title={title} lead={rows.length ? undefined : 'None.'}>
      {rows.length > 0 && <DataTable title={title} head={head} rows={rows} wraps={wraps} />}
    </Section>
  );
}

/** Each query opens in the playground, under the old release and the new. */
function Changes({
  title,
  changes,
  releases,
}: {
  title: string;
  changes: QueryChange[];
  releases: Record<string, string>;
}): ReactNode {
  const collection = useCollection();
  const table = changeTable(title, changes.slice(0, SHOWN_CHANGES));
  const rows = table.rows.map(([q, ...scores]) => [
    <Anchor component={Link} to={pathOf(collection, 'playground', { q, ...releases })} size="sm">
      {q}
    </Anchor>,
    ...scores,
  ]);
  return <TableSection {...table} rows={rows} wraps={[0]} />;
}

export function ReportView({ release, report }: { release: number; report: Report }): ReactNode {
  const { gate, method, baseRelease } = report;
  const split = shownSplit(report);
  const releases = { aRelease: `${baseRelease}`, bRelease: `${release}` };
  const methods = split && methodTable(report, split);
  return (
    <>
      <Alert color={VERDICT_COLOURS[gate.verdict]} role="note">
        <strong>
          Release {release}, gate {gate.verdict}:
        </strong>{' '}
        {gate.reason}.
      </Alert>
      {split && methods && (
        <>
          <Figures
            items={[
              [
                'nDCG@10',
                split.after[method]['ndcg@10'].toFixed(3),
                `${method}, on ${split.queries} ${split.name} queries`,
              ],
              [
                `Against release ${baseRelease}`,
                signed(split.comparison.gain),
                `On ${split.name} queries, 95% interval ${signed(split.comparison.low)} to ${signed(split.comparison.high)}`,
              ],
              [
                'Gap to the oracle closed',
                split.gapClosed === undefined ? '–' : percent(split.gapClosed),
                'from one alpha to each query’s best',
              ],
              ['Unjudged top hits', percent(split.unjudgedShare), 'They count as not relevant'],
            ]}
          />
          <SimpleGrid cols={{ base: 1, md: split.alphaCurve ? 2 : 1 }}>
            <Section title="Methods">
              <Chart
                label="Each method's nDCG@10 and its interval, as in the table below"
                option={intervalChart(report, split)}
                height={split.alphaCurve ? 320 : 180}
              />
            </Section>
            {split.alphaCurve && (
              <Section title="Alpha curve">
                <Chart
                  label={`nDCG@10 at each alpha. The fitted alpha is ${report.alpha}`}
                  option={alphaChart(report.alpha, split.alphaCurve)}
                  height={320}
                />
              </Section>
            )}
          </SimpleGrid>
          <TableSection {...methods} rows={methods.rows.map((cells) => cells.map((cell) => cell.replace('->', '→')))} />
          <TableSection {...segmentTable(split)} />
          <SimpleGrid cols={{ base: 1, md: 2 }}>
            <Changes title="Largest wins" changes={split.wins} releases={releases} />
            <Changes title="Largest losses" changes={split.losses} releases={releases} />
          </SimpleGrid>
        </>
      )}
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title="Summary">
          <List size="sm" spacing="xs">
            {summaryLines(report).map((line) => (
              <List.Item key={line}>{line}</List.Item>
            ))}
          </List>
        </Section>
        <TableSection {...selectionTable(report)} />
      </SimpleGrid>
    </>
  );
}
