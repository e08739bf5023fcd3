import { Center } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ComponentType, lazy, type ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { queryClient, session, SESSION_KEY } from './api';
import { Empty, Loaded } from './components/states';
import { CallerContext } from './context';
import { CollectionsPage } from './pages/collections/collections';
import { DocumentsPage } from './pages/collections/documents';
import { JudgingPage } from './pages/judging/judging';
import { PlaygroundPage } from './pages/playground/playground';
import { RunsPage } from './pages/runs/runs';
import { SettingsPage } from './pages/settings/settings';
import { Shell } from './shell';
import { SignIn } from './sign-in';

/** These pages bring the chart library. The one in the address starts to load at once, beside the session. */
function charted(path: RegExp, load: () => Promise<{ default: () => ReactNode }>): ComponentType {
  if (path.test(location.pathname)) void load();
  return lazy(load);
}

const RunPage = charted(/runs\/\d+$/, () => import('./pages/runs/run'));
const ReleasesPage = charted(/releases$/, () => import('./pages/releases/releases'));
const SystemPage = charted(/system$/, () => import('./pages/system/system'));

type OpenSession = Awaited<ReturnType<typeof session.read>> & { problem?: string };

function identityOf(opened?: OpenSession): string {
  return JSON.stringify(opened?.caller);
}

/** Nothing that one caller loaded is left for the next to see. */
function forgetOtherCaller(opened: OpenSession): void {
  if (identityOf(queryClient.getQueryData(SESSION_KEY)) === identityOf(opened)) return;
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_KEY[0] });
}

/** Uses the link that the page was opened with, if any, and takes it out of the address. */
async function openSession(): Promise<OpenSession> {
  const link = new URLSearchParams(location.hash.slice(1)).get('link');
  let problem: string | undefined;
  if (link) {
    history.replaceState(null, '', location.pathname);
    await session.start('link', link).catch((error: Error) => (problem = error.message));
  }
  const opened = { ...(await session.read()), problem };
  forgetOtherCaller(opened);
  return opened;
}

export function App(): ReactNode {
  const opened = useQuery({ queryKey: SESSION_KEY, queryFn: openSession });
  if (!opened.data) {
    return (
      <Center h="100vh">
        <Loaded query={opened}>{() => null}</Loaded>
      </Center>
    );
  }
  if (!opened.data.caller) return <SignIn problem={opened.data.problem} />;
  return (
    <CallerContext key={identityOf(opened.data)} value={opened.data.caller}>
      <Routes>
        <Route element={<Shell />}>
          <Route index element={<CollectionsPage />} />
          <Route path="system" element={<SystemPage />} />
          <Route path="c/:collection/documents" element={<DocumentsPage />} />
          <Route path="c/:collection/playground" element={<PlaygroundPage />} />
          <Route path="c/:collection/judging" element={<JudgingPage />} />
          <Route path="c/:collection/runs" element={<RunsPage />} />
          <Route path="c/:collection/runs/:run" element={<RunPage />} />
          <Route path="c/:collection/releases" element={<ReleasesPage />} />
          <Route path="c/:collection/settings" element={<SettingsPage />} />
          <Route path="*" element={<Empty title="There is no such page">Pick one from the menu.</Empty>} />
        </Route>
      </Routes>
    </CallerContext>
  );
}
