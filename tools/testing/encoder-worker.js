// The encoder's worker thread, run from its source so that tests need no build. `#encoder-worker` in package.json leads here.
import { register } from 'tsx/esm/api';

register({ tsconfig: `${import.meta.dirname}/../../tsconfig.base.json` });

export default (await import('../../libs/dense/src/serving/worker.ts')).default;
