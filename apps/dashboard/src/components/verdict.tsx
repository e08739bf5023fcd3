import { Badge } from '@mantine/core';
import type { Gate } from '@tandem/contracts';
import type { ReactNode } from 'react';

export const VERDICT_COLOURS = { passed: 'teal', failed: 'red', unproven: 'gray' };

export function VerdictBadge({ gate }: { gate?: Gate }): ReactNode {
  if (!gate) return null;
  return (
    <Badge color={VERDICT_COLOURS[gate.verdict]} miw="max-content">
      {gate.verdict}
    </Badge>
  );
}
