import { Button, Card, Center, Code, Group, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { session } from './api';
import { Form } from './components/form';

export function SignIn({ problem }: { problem?: string }): ReactNode {
  const [key, setKey] = useState('');
  const signIn = useMutation({ mutationFn: () => session.start('key', key.trim()) });
  return (
    <Center component="main" h="100vh" p="md">
      <Card w={400} p="xl">
        <Form onSubmit={signIn.mutate}>
          <Stack>
            <Group gap="xs">
              <img src="/logo.svg" alt="" width={32} />
              <Title>Sign in to Tandem</Title>
            </Group>
            <PasswordInput
              label="API key"
              autoFocus
              value={key}
              onChange={({ target }) => setKey(target.value)}
              error={signIn.error?.message ?? problem}
            />
            <Button type="submit" loading={signIn.isPending}>
              Sign in
            </Button>
            <Text size="sm" c="dimmed">
              The first key is in <Code>admin.key</Code>, in Tandem’s home folder. <Code>tandem dashboard</Code> prints
              a link that needs none.
            </Text>
          </Stack>
        </Form>
      </Card>
    </Center>
  );
}
