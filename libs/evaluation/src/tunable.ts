import { type JudgedQuery, TandemError } from '@tandem/contracts';
import { assignRoles, type Roles } from './splits';

/** The roles of a collection's judged queries, or an error that says why they are too few to tune on. */
export function tuningRoles(
  name: string,
  judged: readonly JudgedQuery[],
  learned: ReadonlySet<string>,
): Roles<JudgedQuery> {
  const refuse = (cause: string): TandemError =>
    new TandemError('PRECONDITION_FAILED', `"${name}" cannot be tuned: ${cause}`);
  if (judged.length === 0) throw refuse('it has no judgments. Import queries with their qrels first.');
  if (judged.every(({ split }) => split === 'test')) {
    throw refuse(
      'all its judgments are in the test split, which is only ever reported. Import them with --split train, and Tandem holds out its own.',
    );
  }
  const roles = assignRoles(judged, learned);
  const useful = (role: keyof typeof roles): number =>
    roles[role].filter(({ grades }) => [...grades.values()].some((grade) => grade > 0)).length;
  if (useful('encoder') < 2 || useful('fusion') < 1 || useful('dev') < 1) {
    throw refuse(
      `too few queries have a relevant document: ${useful('encoder')} to train the encoder, ${useful('fusion')} to fit ` +
        `the fusion and ${useful('dev')} for dev. About 30 judged queries are the least that fills all three.`,
    );
  }
  return roles;
}
