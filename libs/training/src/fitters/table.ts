import type { Method } from '@tandem/contracts';
import { dbsfFixedFitter } from './dbsf-fixed';
import type { Fitter } from './fitter';
import { leserFitter } from './leser';
import { qdapLFitter } from './qdap-l';
import { qdapSFitter } from './qdap-s';
import { rankerFitter } from './ranker';
import { staticFitter } from './static';

export type FitterTable = Partial<Record<Method, Fitter>>;

/** A method without a fitter is scored as it stands. */
export const FITTERS: FitterTable = {
  static: staticFitter,
  'dbsf-fixed': dbsfFixedFitter,
  leser: leserFitter,
  'qdap-s': qdapSFitter,
  'qdap-l': qdapLFitter,
  ranker: rankerFitter,
};
