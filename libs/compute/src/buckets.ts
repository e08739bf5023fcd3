import { type HostTensor, type Named, zeros } from './device';

/** Weights that the optimiser updates as one vector. A GPU takes about as long to start an operation as to run a small one. */
export interface Bucket {
  rateFactor: number;
  weightDecay: number;
  size: number;
  members: { name: string; shape: number[]; start: number; size: number }[];
}

/** Bounds the memory that an update needs. A larger weight has a bucket to itself. */
const MAX_SIZE = 2 ** 22;

export function bucketsOf(
  weights: Named<HostTensor>,
  options: { weightDecay: number; rateFactor?: (name: string) => number },
): Bucket[] {
  const buckets: Bucket[] = [];
  for (const [name, { shape, data }] of Object.entries(weights)) {
    const rateFactor = options.rateFactor?.(name) ?? 1;
    const weightDecay = shape.length > 1 ? options.weightDecay : 0;
    const fits = (bucket: Bucket): boolean =>
      bucket.rateFactor === rateFactor && bucket.weightDecay === weightDecay && bucket.size + data.length <= MAX_SIZE;
    let bucket = buckets.find(fits);
    if (!bucket) buckets.push((bucket = { rateFactor, weightDecay, size: 0, members: [] }));
    bucket.members.push({ name, shape, start: bucket.size, size: data.length });
    bucket.size += data.length;
  }
  return buckets;
}

export function joinedOnHost({ size, members }: Bucket, tensors: Named<HostTensor>): HostTensor {
  const vector = zeros([size]);
  for (const { name, start } of members) vector.data.set(tensors[name].data, start);
  return vector;
}

export function splitOnHost({ members }: Bucket, { data }: HostTensor<Float32Array>): Named<HostTensor<Float32Array>> {
  return Object.fromEntries(
    members.map(({ name, shape, start, size }) => [name, { shape, data: data.subarray(start, start + size) }]),
  );
}
