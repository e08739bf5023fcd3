import { checkCitations } from '@tandem/language-model';
import { expect, test } from 'vitest';

test('a citation is kept only if its passage was given and has the words of the claim', () => {
  const passages = [
    { id: 'vent', text: 'Clear the leaves from the hinge.' },
    { id: 'pump', text: 'The pump needs half a bar.' },
  ];
  const { answer, citations, rejected } = checkCitations(
    'Clear leaves off the hinge [1, 2]. Pumps need half a bar. [2] Buy a new roof [7].',
    passages,
    'en',
  );
  expect(answer).toBe('Clear leaves off the hinge [1]. Pumps need half a bar. [2] Buy a new roof.');
  expect([citations.map(({ id }) => id), rejected.map(({ number }) => number)]).toEqual([
    ['vent', 'pump'],
    [2, 7],
  ]);
});
