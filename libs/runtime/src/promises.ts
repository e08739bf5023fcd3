/** Does the work at the first call, and shares its result. After a failure, the next call tries again. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}

/** Work that runs on while something else is awaited. If it fails meanwhile, that waits until it is awaited in turn. */
export function started<T>(work: Promise<T>): Promise<T> {
  const running = work.then();
  running.catch(() => {});
  return running;
}
