import { Button, Card, Group, Kbd, Stack, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { client } from '../../api';
import { Problem } from '../../components/states';
import { useCollection } from '../../context';

const GRADES = ['Wrong', 'Relevant', 'Good', 'Perfect'];
const MOVES = new Map([
  ['j', 1],
  ['ArrowDown', 1],
  ['k', -1],
  ['ArrowUp', -1],
]);

export interface Gradable {
  queryId: string;
  query: string;
  documentId: string;
  grade?: number;
  reason?: string;
  /** What stands above the document, and the document. */
  heading: ReactNode;
  body: ReactNode;
}

function GradingCard({ queryId, query, documentId, heading, body, ...stored }: Gradable): ReactNode {
  const collection = useCollection();
  const [card, reasonBox] = [useRef<HTMLDivElement>(null), useRef<HTMLInputElement>(null)];
  const [reason, setReason] = useState(stored.reason ?? '');
  const [saved, setSaved] = useState({ grade: stored.grade, reason });
  const save = useMutation({
    // The list must not reorder under the user's fingers, and one card's grades are stored in the order they were given.
    meta: { isLocal: true },
    scope: { id: `${queryId} ${documentId}` },
    mutationFn: (judgment: { grade: number; reason: string }) =>
      client.judgments.upsert.mutate({
        collection,
        queries: [{ id: queryId, text: query }],
        judgments: [{ queryId, documentId, ...judgment }],
      }),
    onSuccess: (_, judgment) => setSaved(judgment),
  });
  const grade = save.isPending ? save.variables.grade : saved.grade;
  // A reason that was given for another grade does not carry over, unless it has just been typed.
  const give = (given: number): void => {
    const kept = reason !== saved.reason || given === grade ? reason : '';
    setReason(kept);
    save.mutate({ grade: given, reason: kept });
  };
  const move = (by: number): void =>
    (card.current![by > 0 ? 'nextElementSibling' : 'previousElementSibling'] as HTMLElement | null)?.focus();

  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target === reasonBox.current) return key === 'Enter' || key === 'Escape' ? card.current!.focus() : undefined;
    if (/^[0-3]$/.test(key)) give(Number(key));
    else if (key === 'r') reasonBox.current!.focus();
    else if (!MOVES.has(key)) return;
    if (key !== 'r') move(MOVES.get(key) ?? 1);
    event.preventDefault();
  };

  return (
    <Card
      ref={card}
      component="article"
      className="gradable"
      tabIndex={0}
      aria-label={`Grade ${documentId}`}
      onKeyDown={onKeyDown}
    >
      <Stack gap="xs">
        {heading}
        {body}
        <Group gap="xs">
          <Button.Group>
            {GRADES.map((label, value) => (
              <Button
                key={value}
                size="xs"
                px={10}
                variant={grade === value ? 'filled' : 'default'}
                aria-pressed={grade === value}
                onClick={() => give(value)}
              >
                {value} {label}
              </Button>
            ))}
          </Button.Group>
          <TextInput
            ref={reasonBox}
            aria-label="Reason"
            placeholder="Reason"
            dir="auto"
            size="xs"
            flex="1 1 200px"
            value={reason}
            onChange={({ target }) => setReason(target.value)}
            onBlur={() => grade !== undefined && reason !== saved.reason && give(grade)}
          />
          <Text size="xs" c="dimmed" role="status" miw={52}>
            {save.isSuccess ? 'Saved' : grade !== undefined && !GRADES[grade] && `Grade ${grade}`}
          </Text>
        </Group>
        <Problem error={save.error} />
      </Stack>
    </Card>
  );
}

export function GradingList({ items }: { items: Gradable[] }): ReactNode {
  return (
    <Stack gap="xs">
      <Text size="xs" c="dimmed" visibleFrom="sm">
        <Kbd>Tab</Kbd> to a card. <Kbd>0</Kbd> to <Kbd>3</Kbd> grade it and move on, <Kbd>j</Kbd> and <Kbd>k</Kbd> move,
        and <Kbd>r</Kbd> gives a reason.
      </Text>
      <Stack gap="xs">
        {items.map((item) => (
          <GradingCard key={`${item.queryId} ${item.documentId}`} {...item} />
        ))}
      </Stack>
    </Stack>
  );
}
