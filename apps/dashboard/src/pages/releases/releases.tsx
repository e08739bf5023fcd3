import { Anchor, Badge, Button, Card, Group } from '@mantine/core';
import { indexLabels, reportPage, shownSplit, verdictLine } from '@tandem/report';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client, type Outputs, trpc } from '../../api';
import { Confirm } from '../../components/confirm';
import { DataTable } from '../../components/data-table';
import { Page } from '../../components/layout';
import { useAddress } from '../../components/query-box';
import { Empty, Loaded } from '../../components/states';
import { VerdictBadge } from '../../components/verdict';
import { pathOf, useCan, useCollection } from '../../context';
import { when } from '../../format';
import { useCollectionState } from '../collections/collection-state';
import { ReportView } from './report';

type Release = Outputs['releases']['list'][number];

const WAITING = 'Waiting for the release to load, and for a trainer to make any vectors that it lacks.';

function download(collection: string, { number, report }: Release): void {
  const href = URL.createObjectURL(new Blob([reportPage(collection, number, report!)], { type: 'text/html' }));
  Object.assign(document.createElement('a'), { href, download: `${collection}-release-${number}.html` }).click();
  URL.revokeObjectURL(href);
}

function ReleaseTable({ releases, shown }: { releases: Release[]; shown?: Release }): ReactNode {
  const [collection, isAdmin] = [useCollection(), useCan('admin')];
  const indexes = indexLabels(releases.toReversed());
  const rows = releases.toReversed().map(({ number, live, spec, report, createdAt }, i) => [
    <Group gap="xs" wrap="nowrap">
      <Anchor
        component={Link}
        to={`?release=${number}`}
        size="sm"
        fw={number === shown?.number ? 700 : 400}
        aria-current={number === shown?.number}
      >
        Release {number}
      </Anchor>
      {live && <Badge miw="max-content">live</Badge>}
    </Group>,
    <VerdictBadge gate={report?.gate} />,
    isAdmin && !live && (
      <Confirm
        key={number}
        size="compact-sm"
        label="Promote"
        question={`Promote release ${number}?`}
        waiting={WAITING}
        onConfirm={(signal) => client.releases.promote.mutate({ collection, release: number }, { signal })}
      >
        {report && verdictLine(report.gate)} Every search will use it, once its vectors have caught up.
      </Confirm>
    ),
    spec.method,
    (report && shownSplit(report))?.after[spec.method]['ndcg@10'].toFixed(4),
    when(createdAt),
    ...(indexes ? [indexes[i]] : []),
  ]);
  return (
    <Card>
      <DataTable
        title="Releases"
        head={['Release', 'Gate', '', 'Method', 'nDCG@10', 'Made', ...(indexes ? ['Index'] : [])]}
        wraps={[6]}
        rows={rows}
      />
    </Card>
  );
}

export default function ReleasesPage(): ReactNode {
  const [collection, asked] = [useCollection(), useAddress()[0].get('release')];
  const releases = useQuery(trpc.releases.list.queryOptions({ collection }));
  const previous = useCollectionState(collection).data?.previous;
  const shown = releases.data?.findLast(({ number }) => !asked || `${number}` === asked);
  const actions = (
    <>
      {shown?.report && (
        <Button variant="default" onClick={() => download(collection, shown)}>
          Download the report
        </Button>
      )}
      {useCan('admin') && previous && (
        <Confirm
          label="Roll back"
          question={`Roll back to release ${previous}?`}
          waiting={WAITING}
          onConfirm={(signal) => client.releases.rollback.mutate({ collection, release: previous }, { signal })}
        >
          Every search will use it again. The release that is live now is kept.
        </Confirm>
      )}
    </>
  );
  const tune = (
    <Button component={Link} to={pathOf(collection, 'runs')}>
      Go to runs
    </Button>
  );
  return (
    <Page title="Releases" lead="A release holds everything that decides a ranking. One is live." actions={actions}>
      <Loaded query={releases}>
        {(all) => (
          <>
            <ReleaseTable releases={all} shown={shown} />
            {!shown ? (
              <Empty title={`There is no release ${asked}`}>It may have been pruned. Pick another above.</Empty>
            ) : shown.report ? (
              <ReportView release={shown.number} report={shown.report} />
            ) : (
              <Empty title={`Release ${shown.number} has no report`} action={tune}>
                The import made it. A tuning run makes a release with a report.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
