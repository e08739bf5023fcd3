import { Accordion, Button, Checkbox, Group, NativeSelect, NumberInput, SimpleGrid, Stack } from '@mantine/core';
import { DEVICES, type RunSettings, runSettingsSchema } from '@tandem/contracts';
import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { client } from '../../api';
import { Form } from '../../components/form';
import { Section } from '../../components/layout';
import { Problem } from '../../components/states';
import { pathOf, useCollection } from '../../context';

const OPTIONS = {
  promote: { auto: 'If it proves better', never: 'Never', always: 'Always' },
  labels: {
    auto: 'Judgments, or else synthetic queries',
    judged: 'Judgments only',
    corpus: 'Queries made from the corpus',
    llm: 'The language model’s queries',
  },
  device: Object.fromEntries(DEVICES.map((device) => [device, device])),
  mining: { antagonist: 'Antagonist', bm25: 'BM25 only', dense: 'Dense only' },
};

/** Queues a run, and goes to its page. */
export function useStartRun(): UseMutationResult<unknown, Error, Partial<RunSettings>> {
  const [collection, navigate] = [useCollection(), useNavigate()];
  return useMutation({
    mutationFn: (settings: Partial<RunSettings>) => client.runs.start.mutate({ collection, ...settings }),
    onSuccess: ({ id }) => navigate(pathOf(collection, `runs/${id}`)),
  });
}

export function StartRun({ isBusy }: { isBusy: boolean }): ReactNode {
  const [settings, setSettings] = useState<Partial<RunSettings>>(() => runSettingsSchema.parse({}));
  const start = useStartRun();
  const choice = (name: keyof typeof OPTIONS, label: string): ReactNode => (
    <NativeSelect
      label={label}
      data={Object.entries(OPTIONS[name]).map(([value, text]) => ({ value, label: text }))}
      value={settings[name]}
      onChange={({ target }) => setSettings({ ...settings, [name]: target.value })}
    />
  );
  const number = (
    name: 'budgetMinutes' | 'epochs' | 'batchSize' | 'learningRate' | 'negatives' | 'seed',
    label: string,
  ): ReactNode => (
    <NumberInput
      label={label}
      hideControls
      allowNegative={false}
      placeholder={name === 'budgetMinutes' ? 'At most 15' : undefined}
      defaultValue={settings[name]}
      onChange={(value) => setSettings({ ...settings, [name]: value === '' ? undefined : Number(value) })}
    />
  );
  return (
    <Section
      title="New run"
      lead="Mines negatives, fine-tunes the encoder, fits every method and tests the winner against the live release."
    >
      <Form onSubmit={() => start.mutate(settings)}>
        <Stack gap="sm">
          <SimpleGrid cols={{ base: 1, sm: 3 }}>
            {choice('labels', 'Train on')}
            {number('budgetMinutes', 'Minutes of training')}
            {choice('promote', 'Promote')}
          </SimpleGrid>
          <Accordion variant="contained" chevronPosition="left">
            <Accordion.Item value="more">
              <Accordion.Control fz="sm">More settings</Accordion.Control>
              <Accordion.Panel>
                <SimpleGrid cols={{ base: 2, sm: 4 }}>
                  {choice('device', 'Device')}
                  {number('epochs', 'Epochs')}
                  {number('batchSize', 'Batch size')}
                  {number('learningRate', 'Learning rate')}
                  {choice('mining', 'Negatives')}
                  {number('negatives', 'Negatives a pair')}
                  {number('seed', 'Seed')}
                  <Checkbox
                    label="Judgment memory"
                    mt="xl"
                    checked={settings.memory}
                    onChange={({ target }) => setSettings({ ...settings, memory: target.checked })}
                  />
                </SimpleGrid>
              </Accordion.Panel>
            </Accordion.Item>
          </Accordion>
          <Problem error={start.error} />
          <Group justify="end">
            <Button type="submit" disabled={isBusy} loading={start.isPending}>
              {isBusy ? 'A run is under way' : 'Start the run'}
            </Button>
          </Group>
        </Stack>
      </Form>
    </Section>
  );
}
