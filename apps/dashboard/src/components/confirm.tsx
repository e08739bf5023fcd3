import { Button, type ButtonProps, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Problem } from './states';

interface Props extends ButtonProps {
  label: string;
  question: string;
  children: ReactNode;
  onConfirm: () => Promise<unknown>;
}

/** A button that asks before it acts, and shows why if the action fails. */
export function Confirm({ label, question, children, onConfirm, color, ...button }: Props): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const action = useMutation({ mutationFn: onConfirm, onSuccess: close });
  return (
    <>
      <Button variant="default" {...button} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={close} onExitTransitionEnd={action.reset} title={question}>
        <Stack>
          <Text size="sm">{children}</Text>
          <Problem error={action.error} />
          <Group justify="end">
            <Button variant="default" onClick={close} data-autofocus>
              Go back
            </Button>
            <Button color={color} loading={action.isPending} onClick={() => action.mutate()}>
              {label}
            </Button>
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
