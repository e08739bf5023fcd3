import { Button, Group, TextInput } from '@mantine/core';
import { Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import { Form } from './form';

/** Reads and writes a page's settings in its address, so that a view can be linked to and gone back to. */
export function useAddress(): [URLSearchParams, (changes: Record<string, string>) => void] {
  const [parameters, setParameters] = useSearchParams();
  return [
    parameters,
    (changes) => setParameters({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes }),
  ];
}

/** Puts its query in the address as `q`. */
export function QueryBox(): ReactNode {
  const [address, change] = useAddress();
  const query = address.get('q') ?? '';
  const [draft, setDraft] = useState({ query, text: query });
  if (draft.query !== query) setDraft({ query, text: query });
  const { text } = draft;
  return (
    <Form onSubmit={() => change({ q: text })}>
      <Group gap="xs" wrap="nowrap">
        <TextInput
          type="search"
          aria-label="Query"
          placeholder="Search as your users would"
          dir="auto"
          size="md"
          flex={1}
          autoFocus={!query}
          leftSection={<Search size={17} />}
          value={text}
          onChange={({ target }) => setDraft({ query, text: target.value })}
        />
        <Button type="submit" size="md">
          Search
        </Button>
      </Group>
    </Form>
  );
}
