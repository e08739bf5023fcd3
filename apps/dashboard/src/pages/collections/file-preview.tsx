import { Alert, Badge, Card, Chip, Group, Input, NativeSelect, Stack, Text } from '@mantine/core';
import { FILE_KINDS, type FileKind } from '@tandem/contracts';
import type { ReactNode } from 'react';
import type { Outputs } from '../../api';
import { DataTable } from '../../components/data-table';
import { count } from '../../format';

/** What the user chose in place of the columns that were detected. */
export interface Columns {
  id?: string;
  fields?: string[];
}

interface Props {
  previews: Outputs['files']['preview'];
  columns: Columns;
  onChange: (columns: Columns) => void;
  onKind: (name: string, kind: FileKind) => void;
  choosesFields: boolean;
}

export function FilePreview({ previews, columns, onChange, onKind, choosesFields }: Props): ReactNode {
  const table = previews.find(({ kind }) => kind === 'documents');
  return (
    <Stack gap="xs">
      {previews.map(({ name, kind, doubt, rows, head, sample }) => (
        <Card key={name} p="xs">
          <Group gap="xs">
            <Text size="sm" fw={600} className="users-text">
              {name}
            </Text>
            <Badge>
              {count(rows)} {doubt ? 'rows' : kind}
            </Badge>
            <NativeSelect
              aria-label={`What ${name} holds`}
              size="xs"
              ml="auto"
              data={[...(doubt ? [{ value: '', label: 'Choose what it holds', disabled: true }] : []), ...FILE_KINDS]}
              value={doubt ? '' : kind}
              onChange={({ target }) => onKind(name, target.value as FileKind)}
            />
          </Group>
          {doubt && (
            <Alert color="yellow" mt="xs" className="users-text">
              What this file holds is unsure: {doubt}.
            </Alert>
          )}
          {(kind === 'documents' || !table) && (
            <DataTable title={`The first rows of ${name}`} head={head} rows={sample} />
          )}
        </Card>
      ))}
      {table && (
        <Group align="start">
          <NativeSelect
            label="Id column"
            data={['', ...table.head]}
            value={columns.id ?? table.id ?? ''}
            onChange={({ target }) => onChange({ ...columns, id: target.value || undefined })}
          />
          {choosesFields && (
            <Input.Wrapper
              label="Columns to search"
              labelElement="div"
              description="The others become attributes, for filters and facets."
            >
              <Chip.Group
                multiple
                value={columns.fields ?? table.fields}
                onChange={(fields) => onChange({ ...columns, fields })}
              >
                <Group gap={6} mt={4}>
                  {table.head.map((column) => (
                    <Chip key={column} value={column} size="xs">
                      {column}
                    </Chip>
                  ))}
                </Group>
              </Chip.Group>
            </Input.Wrapper>
          )}
        </Group>
      )}
    </Stack>
  );
}
