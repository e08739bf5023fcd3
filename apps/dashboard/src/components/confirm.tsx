import { Button, type ButtonProps, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { queryClient } from '../api';
import { Problem } from './states';

interface Question {
  question: string;
  children: ReactNode;
  /** What an action that may take long is waiting for. Such an action is abandoned, by its signal, if the dialog closes. */
  waiting?: string;
  onConfirm: (signal: AbortSignal) => Promise<unknown>;
}

/**
 * A button that asks before it acts, and shows why if the action fails. It does what it asked, once, however the page
 * changes behind the dialog.
 */
export function Confirm({
  label,
  color,
  question,
  children,
  waiting,
  onConfirm,
  ...button
}: Question & ButtonProps & { label: string }): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const [asked, setAsked] = useState<Question>();
  const attempt = useRef<AbortController>(undefined);
  const action = useMutation({
    mutationFn: (signal: AbortSignal) => asked!.onConfirm(signal),
    onSuccess: close,
    onError: (_, signal) => {
      if (attempt.current?.signal === signal) attempt.current = undefined;
      // The page may be out of date, or the action may have gone through just before it was abandoned.
      void queryClient.invalidateQueries();
    },
  });
  const abandon = (): void => (asked?.waiting ? attempt.current?.abort() : undefined);
  useEffect(() => abandon, [asked]);

  const ask = (): void => {
    attempt.current = undefined;
    action.reset();
    setAsked({ question, children, waiting, onConfirm });
    open();
  };
  const confirm = (): void => {
    if (attempt.current || !isOpen) return;
    attempt.current = new AbortController();
    action.mutate(attempt.current.signal);
  };
  const isPastRecall = action.isPending && !asked?.waiting;
  const goBack = (): void => {
    if (isPastRecall) return;
    abandon();
    close();
  };
  return (
    <>
      <Button variant="default" {...button} onClick={ask}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={goBack} title={asked?.question}>
        <Stack>
          <Text size="sm">{asked?.children}</Text>
          {action.isPending && asked?.waiting && (
            <Text size="sm" c="dimmed" role="status">
              {asked.waiting} Going back abandons this.
            </Text>
          )}
          {isOpen && <Problem error={action.error} />}
          <Group justify="end">
            <Button variant="default" onClick={goBack} disabled={isPastRecall} data-autofocus>
              Go back
            </Button>
            <Button color={color} loading={action.isPending} onClick={confirm}>
              {label}
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
