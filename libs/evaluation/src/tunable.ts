import { type JudgedQuery, type RunSettings, TandemError } from '@tandem/contracts';
import { assignRoles, type Roles, seenKey } from './splits';

/**
 * The roles of a collection's judged queries. Where they are too few to train on, or `labels` says not to, `encoder` and
 * `fusion` are left empty for synthetic queries to fill.
 */
export function tuningRoles(
  name: string,
  judged: readonly JudgedQuery[],
  learned: ReadonlySet<string>,
  { labels, hasEncoder }: Pick<RunSettings, 'labels'> & { hasEncoder: boolean },
): Roles<JudgedQuery> {
  const roles = assignRoles(judged, learned);
  const useful = (role: keyof typeof roles): number =>
    roles[role].filter(({ grades }) => grades.values().some((grade) => grade > 0)).length;
  const isEnough = useful('encoder') >= 2 && useful('fusion') >= 1 && useful('dev') >= 1;
  if (isEnough && (labels === 'auto' || labels === 'judged')) return roles;
  if (hasEncoder && labels !== 'judged') {
    const spare = isEnough ? [] : [...roles.encoder, ...roles.fusion].filter((query) => !learned.has(seenKey(query)));
    return { encoder: [], fusion: [], dev: [...roles.dev, ...spare], test: roles.test };
  }

  const refuse = (cause: string): TandemError =>
    new TandemError('PRECONDITION_FAILED', `"${name}" cannot be tuned: ${cause}`);
  if (isEnough) throw refuse('synthetic queries train only the encoder, and it has no model.');
  if (judged.length === 0) throw refuse('it has no judgments. Import queries with their qrels first.');
  if (judged.every(({ split }) => split === 'test')) {
    throw refuse(
      'all its judgments are in the test split, which is only ever reported. Import them with --split train, and Tandem holds out its own.',
    );
  }
  throw refuse(
    `too few queries have a relevant document: ${useful('encoder')} to train the encoder, ${useful('fusion')} to fit ` +
      `the fusion and ${useful('dev')} for dev. About 30 judged queries are the least that fills all three.`,
  );
}
