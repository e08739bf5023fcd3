export interface Once<T> {
  (): Promise<T>;
  /** The result, if the work has been asked for and does not fail. It is for closing what was opened. */
  ifStarted(): Promise<T | undefined>;
}

/** Does the work at the first call, and shares its result. After a failure, the next call tries again. */
export function once<T>(work: () => Promise<T>): Once<T> {
  let result: Promise<T> | undefined;
  const get = (): Promise<T> =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
  return Object.assign(get, { ifStarted: async () => result?.catch(() => undefined) });
}

/** Work that runs on while something else is awaited. If it fails meanwhile, that waits until it is awaited in turn. */
export function started<T>(work: Promise<T>): Promise<T> {
  const running = work.then();
  running.catch(() => {});
  return running;
}
