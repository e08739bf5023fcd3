import { Badge } from '@mantine/core';
import type { RunStatus } from '@tandem/contracts';
import type { ReactNode } from 'react';

const COLOURS: Record<RunStatus, string> = {
  queued: 'gray',
  running: 'blue',
  // Green is for a gate that passed.
  succeeded: 'gray',
  failed: 'red',
  cancelled: 'gray',
};

export function StatusBadge({ status }: { status: RunStatus }): ReactNode {
  return (
    <Badge color={COLOURS[status]} miw="max-content">
      {status}
    </Badge>
  );
}
