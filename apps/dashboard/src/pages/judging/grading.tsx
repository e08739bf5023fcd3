import { Button, Card, Group, Kbd, Stack, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, type RefObject, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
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

interface Given {
  grade: number;
  reason: string;
}

type OpenReason = (from: HTMLElement) => void;

interface CardProps extends Gradable {
  /** Opens the reason box of the card that a key has just graded and left, until the next key or change of focus. */
  justGraded: RefObject<OpenReason | null>;
}

function GradingCard({ queryId, query, documentId, heading, body, justGraded, ...loaded }: CardProps): ReactNode {
  const [stored] = useState(loaded);
  const collection = useCollection();
  const [card, reasonBox] = [useRef<HTMLDivElement>(null), useRef<HTMLInputElement>(null)];
  /** Where the focus goes when the reason is done. */
  const cameFrom = useRef<HTMLElement>(null);
  /** A reason given here goes with any grade. A stored one belongs to the stored grade. */
  const [ownReason, setOwnReason] = useState<string>();
  const [draft, setDraft] = useState<string>();
  const [saved, setSaved] = useState<Partial<Given>>(stored);
  const save = useMutation({
    // The list must not reorder under the user's fingers, and one card's grades are stored in the order they were given.
    meta: { isLocal: true },
    scope: { id: `${queryId} ${documentId}` },
    mutationFn: (judgment: Given) =>
      client.judgments.upsert.mutate({
        collection,
        queries: [{ id: queryId, text: query }],
        judgments: [{ queryId, documentId, ...judgment }],
      }),
    onSuccess: (_, judgment) => setSaved(judgment),
  });
  const { grade, reason: sentReason = '' } = save.isPending ? save.variables : saved;
  const reasonFor = (given?: number): string => ownReason ?? (given === stored.grade ? (stored.reason ?? '') : '');
  const reason = draft ?? reasonFor(grade);
  const give = (given: number): void => save.mutate({ grade: given, reason: reasonFor(given) });
  const keepReason = (): void => {
    setOwnReason(reason);
    setDraft(undefined);
    if (grade !== undefined && reason !== sentReason) save.mutate({ grade, reason });
  };
  const move = (by: number): void =>
    (card.current![by > 0 ? 'nextElementSibling' : 'previousElementSibling'] as HTMLElement | null)?.focus();

  const openReason: OpenReason = (from) => {
    cameFrom.current = from;
    reasonBox.current!.focus();
  };
  const leaveReason = (): void => {
    cameFrom.current = null;
    if (draft !== undefined) keepReason();
  };
  const onReasonKey = ({ key, nativeEvent }: KeyboardEvent): void => {
    if (nativeEvent.isComposing || (key !== 'Enter' && key !== 'Escape')) return;
    // Leaving the box keeps a draft, so the draft must be gone by then.
    flushSync(key === 'Enter' ? keepReason : () => setDraft(undefined));
    (cameFrom.current ?? card.current!).focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target === reasonBox.current) return onReasonKey(event);
    const previous = justGraded.current;
    justGraded.current = null;
    if (/^[0-3]$/.test(key)) {
      give(Number(key));
      move(1);
      // Someone who gives the reason before the grade means the next card by their next `r`.
      if (!ownReason) justGraded.current = openReason;
    } else if (key === 'r') (previous ?? openReason)(card.current!);
    else if (MOVES.has(key)) move(MOVES.get(key)!);
    else return;
    event.preventDefault();
  };
  const status = (): string => {
    if (reason !== sentReason) return grade === undefined ? 'Needs a grade' : 'Not saved';
    if (!save.isIdle) return { pending: 'Saving…', error: 'Not saved', success: 'Saved' }[save.status];
    return grade === undefined || GRADES[grade] ? '' : `Grade ${grade}`;
  };

  return (
    <Card
      ref={card}
      component="article"
      className="gradable"
      tabIndex={0}
      aria-label={`Grade ${documentId}`}
      onKeyDown={onKeyDown}
      onBlur={() => (justGraded.current = null)}
      onPointerDown={() => (justGraded.current = null)}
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
            onChange={({ target }) => setDraft(target.value)}
            onBlur={leaveReason}
          />
          <Text size="xs" c="dimmed" role="status" miw={84}>
            {status()}
          </Text>
        </Group>
        <Problem error={save.error} />
      </Stack>
    </Card>
  );
}

export function GradingList({ items }: { items: Gradable[] }): ReactNode {
  const justGraded = useRef<OpenReason>(null);
  return (
    <Stack gap="xs">
      <Text size="xs" c="dimmed" visibleFrom="sm">
        <Kbd>Tab</Kbd> to a card. <Kbd>0</Kbd> to <Kbd>3</Kbd> grade it and move on, <Kbd>j</Kbd> and <Kbd>k</Kbd> move,
        and <Kbd>r</Kbd> gives a reason, for the card just graded if there is one. <Kbd>Enter</Kbd> keeps it, and{' '}
        <Kbd>Esc</Kbd> drops it.
      </Text>
      <Stack gap="xs">
        {items.map((item) => (
          <GradingCard key={`${item.queryId} ${item.documentId}`} {...item} justGraded={justGraded} />
        ))}
      </Stack>
    </Stack>
  );
}
