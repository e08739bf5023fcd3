import { Box, Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';

/** A column without a heading holds each row's actions. A wide table scrolls, by keyboard too. */
export function DataTable({
  title,
  head,
  rows,
  wraps = [],
}: {
  title: string;
  head: string[];
  rows: ReactNode[][];
  wraps?: number[];
}): ReactNode {
  return (
    <Box role="group" aria-label={title} tabIndex={0} pos="relative" style={{ overflowX: 'auto' }}>
      <Table highlightOnHover fz="sm" style={{ whiteSpace: 'nowrap' }}>
        <Table.Thead>
          <Table.Tr>
            {head.map((name, column) => (
              <Table.Th key={column} c="dimmed" fw={600}>
                {name || <VisuallyHidden>Actions</VisuallyHidden>}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((cells, row) => (
            <Table.Tr key={row}>
              {cells.map((cell, column) => (
                <Table.Td
                  key={column}
                  {...(wraps.includes(column) && {
                    dir: 'auto',
                    className: 'users-text',
                    miw: 220,
                    style: { whiteSpace: 'normal' },
                  })}
                >
                  {cell}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Box>
  );
}
