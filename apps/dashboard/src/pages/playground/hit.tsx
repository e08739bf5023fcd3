import { Anchor, Badge, Group, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { Explanation, Hit } from '@tandem/contracts';
import type { ReactNode } from 'react';
import { DataTable } from '../../components/data-table';
import { DocumentText } from '../../components/document-text';

const SIDE_NAMES = { lexical: 'Keywords', dense: 'Meaning', fuzzy: 'Spelling', ranker: 'Ranker' };

function RankChange({ rank, otherRank }: { rank: number; otherRank: number }): ReactNode {
  if (otherRank === rank) return null;
  const label = otherRank < 0 ? 'new' : `${otherRank > rank ? '↑' : '↓'} ${Math.abs(otherRank - rank)}`;
  return (
    <Badge
      color={otherRank < 0 || otherRank > rank ? 'teal' : 'red'}
      title={otherRank < 0 ? 'Not in the left’s best 100' : `Ranked ${otherRank + 1} on the left`}
    >
      {label}
    </Badge>
  );
}

function Breakdown({ lexical, dense, ranker, fuzzy }: Explanation): ReactNode {
  const parts = {
    lexical: lexical?.terms.map(({ term, score }) => [term, score] as const) ?? [],
    dense: Object.entries(dense?.fields ?? {}),
    fuzzy: [],
    ranker: Object.entries(ranker?.features ?? {}),
  };
  const rows = (Object.keys(parts) as (keyof typeof parts)[]).flatMap((name) => {
    const side = { lexical, dense, fuzzy, ranker }[name];
    if (!side) return [];
    const adds = side.weight ? `${side.weight.toFixed(2)} × ${side.normalised.toFixed(3)}` : '';
    const from = parts[name].map(([part, score]) => `${part} ${score.toFixed(2)}`).join(' · ');
    return { cells: [SIDE_NAMES[name], side.score?.toFixed(3) ?? 'none', side.rank ?? '', adds], from };
  });
  return (
    <>
      <DataTable
        title="Score breakdown"
        head={['Side', 'Score', 'Rank', 'Adds']}
        rows={rows.map(({ cells }) => cells)}
      />
      {rows
        .filter(({ from }) => from)
        .map(({ cells: [side], from }) => (
          <Text key={side} size="xs" c="dimmed" className="users-text">
            {side}: {from}
          </Text>
        ))}
    </>
  );
}

/** Ranks count from 0. `otherRank` is -1 where the other side lacks the hit. */
export function HitView({ hit, rank, otherRank }: { hit: Hit; rank: number; otherRank?: number }): ReactNode {
  const [isExplained, { toggle }] = useDisclosure();
  return (
    <Stack component="article" gap={4}>
      <Group gap="xs" wrap="nowrap" h={22}>
        <Text size="sm" fw={650}>
          {rank + 1}
        </Text>
        <Text size="xs" c="dimmed" truncate flex={1}>
          {hit.id}
        </Text>
        {otherRank !== undefined && <RankChange rank={rank} otherRank={otherRank} />}
        <Anchor component="button" size="xs" aria-expanded={isExplained} onClick={toggle}>
          Score {hit.score.toFixed(3)}
        </Anchor>
      </Group>
      <DocumentText {...hit} />
      {isExplained && <Breakdown {...hit.explanation} />}
    </Stack>
  );
}
