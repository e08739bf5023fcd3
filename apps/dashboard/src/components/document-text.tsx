import { Anchor, Skeleton, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { Document, Highlight, Span } from '@tandem/contracts';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { trpc } from '../api';
import { useCollection } from '../context';

const SNIPPET = { characters: 260, before: 60, whole: 20_000 };

/** A stretch of text around its first match, with the matches marked. */
function excerpt(text: string, matches: readonly Span[], characters: number): ReactNode[] {
  const first = matches[0]?.start ?? 0;
  const from =
    first < characters - SNIPPET.before ? 0 : Math.min(first, text.indexOf(' ', first - SNIPPET.before) + 1 || first);
  const space = text.lastIndexOf(' ', from + characters);
  const to = from + characters < text.length && space > from + characters / 2 ? space : from + characters;
  const parts: ReactNode[] = [from > 0 && '… '];
  let at = from;
  for (const { start, end } of matches.filter((match) => match.end <= to)) {
    parts.push(text.slice(at, start), <mark key={start}>{text.slice(start, end)}</mark>);
    at = end;
  }
  return [...parts, text.slice(at, to).replace(/[\ud800-\udbff]$/, ''), to < text.length && '…'];
}

/** A document's title and the start of its text, or its matches, in whichever direction they are written. */
export function DocumentText({
  fields = {},
  highlights = [],
}: Partial<Pick<Document, 'fields'>> & { highlights?: Highlight[] }): ReactNode {
  const [isWhole, { toggle }] = useDisclosure();
  const matchesIn = (name: string): Highlight[] => highlights.filter(({ field }) => field === name);
  const others = Object.keys(fields).filter((name) => name !== 'title' && fields[name]);
  const shown = others.filter((name, i) => isWhole || i === 0 || matchesIn(name).length);
  const isCut = shown.length < others.length || shown.some((name) => fields[name].length > SNIPPET.characters);
  return (
    <div className="users-text">
      {fields.title && (
        <Text fw={600} size="sm" dir="auto">
          {excerpt(fields.title, matchesIn('title'), SNIPPET.characters)}
        </Text>
      )}
      {shown.map((name) => (
        <Text key={name} size="sm" dir="auto">
          {others.length > 1 && (
            <Text span inherit c="dimmed">
              {name}:{' '}
            </Text>
          )}
          {excerpt(fields[name], matchesIn(name), isWhole ? SNIPPET.whole : SNIPPET.characters)}
        </Text>
      ))}
      {!fields.title && others.length === 0 && (
        <Text size="sm" c="dimmed">
          This document has no text.
        </Text>
      )}
      {(isCut || isWhole) && (
        <Anchor component="button" type="button" size="xs" onClick={toggle}>
          {isWhole ? 'Show less' : 'Show more'}
        </Anchor>
      )}
    </div>
  );
}

export function FetchedDocument({ id }: { id: string }): ReactNode {
  const { data, error } = useQuery(
    trpc.documents.getMany.queryOptions({ collection: useCollection(), ids: [id] }, { staleTime: 60_000 }),
  );
  if (data?.length) return <DocumentText {...data[0]} />;
  if (!data && !error) return <Skeleton h={40} />;
  return (
    <Text size="sm" c="dimmed">
      {error?.message ?? `The document ${id} has been deleted.`}
    </Text>
  );
}
