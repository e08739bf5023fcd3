import type { Method, ReleaseSpec } from '@tandem/contracts';
import { bm25Method } from './bm25';
import { dbsfMethod } from './dbsf';
import { dbsfFixedMethod } from './dbsf-fixed';
import { dbsfPlusMethod } from './dbsf-plus';
import { denseMethod } from './dense';
import { leserMethod } from './leser';
import type { MethodModule } from './method';
import { qdapLMethod } from './qdap-l';
import { qdapSMethod } from './qdap-s';
import { rankerMethod } from './ranker';
import { rrfMethod } from './rrf';
import { staticMethod } from './static';

export type MethodTable = Record<Method, MethodModule>;

export const METHOD_MODULES: MethodTable = {
  bm25: bm25Method,
  dense: denseMethod,
  static: staticMethod,
  rrf: rrfMethod,
  dbsf: dbsfMethod,
  'dbsf-fixed': dbsfFixedMethod,
  'dbsf-plus': dbsfPlusMethod,
  leser: leserMethod,
  'qdap-s': qdapSMethod,
  'qdap-l': qdapLMethod,
  ranker: rankerMethod,
};

/** Why a release has no such method, if it has none. */
export function whyLacking(
  { encoder, methods }: ReleaseSpec,
  name: Method,
  { needsEncoder, state }: MethodModule,
): string | undefined {
  if (needsEncoder && !encoder) return 'the collection has no model';
  const isUnfitted = state && (methods[name] ?? state.initial) === undefined;
  return isUnfitted ? 'a tuning run on judgments fits it, and this release was not made by one' : undefined;
}

export function entriesOf(table: MethodTable): [Method, MethodModule][] {
  return Object.entries(table) as [Method, MethodModule][];
}

/** The methods that a release can rank by, if its files are whole. */
export function methodsOf(spec: ReleaseSpec): Method[] {
  return entriesOf(METHOD_MODULES).flatMap(([name, method]) => (whyLacking(spec, name, method) ? [] : name));
}

/** The states of the methods that need no fitting: as `kept` has them, or else as they start. */
export function unfittedStates(kept: ReleaseSpec['methods'] = {}): ReleaseSpec['methods'] {
  return Object.fromEntries(
    entriesOf(METHOD_MODULES).flatMap(([name, { state }]) =>
      state?.initial ? [[name, kept[name] ?? state.initial]] : [],
    ),
  );
}
