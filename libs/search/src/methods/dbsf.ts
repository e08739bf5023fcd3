import { dbsf } from '@tandem/fusion';
import { blendedByTops } from './fusers';
import type { MethodModule } from './method';

/** Distribution-based score fusion, which normalises each list by its own mean and deviation. */
export const dbsfMethod: MethodModule = {
  needsEncoder: true,
  load: async () => ({ fuse: (retrieval) => blendedByTops(retrieval, dbsf) }),
};
