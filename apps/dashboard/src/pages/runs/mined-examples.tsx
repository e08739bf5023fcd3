import { Accordion, Badge, Stack, Text } from '@mantine/core';
import type { MinedExample } from '@tandem/contracts';
import { type ReactNode, useState } from 'react';
import { FetchedDocument } from '../../components/document-text';
import { Section } from '../../components/layout';

function Labelled({ id, label, colour }: { id: string; label: string; colour: string }): ReactNode {
  return (
    <div>
      <Badge color={colour}>{label}</Badge>
      <FetchedDocument id={id} />
    </div>
  );
}

export function MinedExamples({ examples }: { examples: MinedExample[] }): ReactNode {
  const [open, setOpen] = useState<string | null>('0');
  return (
    <Section
      title="Mined negatives"
      lead="An antagonist is a wrong document that both retrievers score above the right one, so that no fusion could mend it."
    >
      <Accordion value={open} onChange={setOpen}>
        {examples.map(({ query, positive, negatives }, i) => (
          <Accordion.Item key={i} value={`${i}`}>
            <Accordion.Control>
              <Text size="sm" fw={600} dir="auto" className="users-text">
                {query}
              </Text>
            </Accordion.Control>
            <Accordion.Panel>
              {open === `${i}` && (
                <Stack gap="xs">
                  <Labelled id={positive} label="Relevant" colour="teal" />
                  {negatives.map(({ id, isAntagonist }) => (
                    <Labelled
                      key={id}
                      id={id}
                      label={isAntagonist ? 'Antagonist' : 'Hard negative'}
                      colour={isAntagonist ? 'red' : 'gray'}
                    />
                  ))}
                </Stack>
              )}
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
    </Section>
  );
}
