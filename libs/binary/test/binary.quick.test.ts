import { binaryFormat } from '@tandem/binary';
import { expect, test } from 'vitest';

test('a stored format of another version is refused by name', () => {
  expect(() => binaryFormat('vectors', 1).decode(binaryFormat('vectors', 2).encode({}))).toThrow(
    'found vectors version 2',
  );
});
