import {
  ActionIcon,
  Anchor,
  AppShell,
  Burger,
  Container,
  Divider,
  Group,
  NativeSelect,
  NavLink,
  Text,
} from '@mantine/core';
import { Tooltip, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { useDisclosure, useMediaQuery } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import {
  Activity,
  FileText,
  Library,
  ListChecks,
  LogOut,
  type LucideIcon,
  Moon,
  Package,
  Search,
  Server,
  Settings,
  Sun,
} from 'lucide-react';
import { type ReactNode, Suspense, useContext, useState } from 'react';
import { NavLink as RouterLink, Outlet, useLocation, useNavigate, useParams } from 'react-router';
import { queryClient, session, SESSION_KEY, trpc } from './api';
import { Loading } from './components/states';
import { CallerContext, pathOf, useCan } from './context';

const PAGES: [path: string, label: string, icon: LucideIcon][] = [
  ['documents', 'Documents', FileText],
  ['playground', 'Playground', Search],
  ['judging', 'Judging', ListChecks],
  ['runs', 'Runs', Activity],
  ['releases', 'Releases', Package],
  ['settings', 'Settings', Settings],
];

function HeaderButton({
  label,
  icon: Icon,
  onClick,
}: {
  label: string;
  icon: LucideIcon;
  onClick: () => void;
}): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon variant="default" size="lg" aria-label={label} onClick={onClick}>
        <Icon size={17} />
      </ActionIcon>
    </Tooltip>
  );
}

function Menu({ onNavigate }: { onNavigate: () => void }): ReactNode {
  const names = useQuery(trpc.collections.list.queryOptions()).data?.map(({ name }) => name) ?? [];
  const { collection: shown } = useParams();
  const [last, setLast] = useState(shown);
  if (shown && shown !== last) setLast(shown);
  const collection = names.find((name) => name === last) ?? names[0];
  const page = useLocation().pathname.split('/')[3] ?? 'playground';
  const [navigate, canWrite, isAdmin] = [useNavigate(), useCan('write'), useCan('admin')];
  const isOperator = useContext(CallerContext).collections.length === 0 && isAdmin;
  const link = (to: string, label: string, Icon: LucideIcon): ReactNode => (
    <NavLink
      key={label}
      component={RouterLink}
      to={to}
      label={label}
      leftSection={<Icon size={17} />}
      onClick={onNavigate}
      bdrs="md"
    />
  );
  return (
    <>
      {link('/', 'Collections', Library)}
      {isOperator && link('/system', 'System', Server)}
      {collection && (
        <>
          <Divider my="sm" />
          <NativeSelect
            aria-label="Collection"
            mb="xs"
            data={names}
            value={collection}
            onChange={({ target }) => void navigate(pathOf(target.value, page))}
          />
          {PAGES.filter(([path]) => canWrite || path === 'playground').map(([path, ...rest]) =>
            link(pathOf(collection, path), ...rest),
          )}
        </>
      )}
    </>
  );
}

export function Shell(): ReactNode {
  const [isOpen, menu] = useDisclosure();
  const isNarrow = useMediaQuery('(max-width: 47.99em)');
  const [isDark, { setColorScheme }] = [useComputedColorScheme() === 'dark', useMantineColorScheme()];
  const navigate = useNavigate();
  const signOut = useMutation({
    mutationFn: session.end,
    meta: { isLocal: true },
    onSuccess: () => queryClient.invalidateQueries({ queryKey: SESSION_KEY }).then(() => navigate('/')),
  });
  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 216, breakpoint: 'sm', collapsed: { mobile: !isOpen } }}
      padding="md"
    >
      <AppShell.Header px="md">
        <Group h="100%" gap="xs" wrap="nowrap">
          <Anchor href="#main" className="skip-link">
            Skip to the page
          </Anchor>
          <Burger opened={isOpen} onClick={menu.toggle} hiddenFrom="sm" size="sm" aria-label="Menu" />
          <img src="/logo.svg" alt="" width={28} />
          <Text fw={650} size="lg" mr="auto">
            Tandem
          </Text>
          <Text size="sm" c="dimmed" truncate>
            {useContext(CallerContext).name}
          </Text>
          <HeaderButton
            label={isDark ? 'Light theme' : 'Dark theme'}
            icon={isDark ? Sun : Moon}
            onClick={() => setColorScheme(isDark ? 'light' : 'dark')}
          />
          <HeaderButton label="Sign out" icon={LogOut} onClick={signOut.mutate} />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" inert={isNarrow && !isOpen}>
        <Menu onNavigate={menu.close} />
      </AppShell.Navbar>
      <AppShell.Main id="main">
        <Container size="xl" p={0}>
          <Suspense fallback={<Loading />}>
            <Outlet key={useParams().collection} />
          </Suspense>
        </Container>
      </AppShell.Main>
    </AppShell>
  );
}
