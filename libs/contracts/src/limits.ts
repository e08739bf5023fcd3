/** Input past these is refused. docs/api.md states them for users. */
export const LIMITS = {
  requestBytes: 64 * 2 ** 20,
  /** The strings, numbers, lists and objects in one request's JSON. */
  requestValues: 3_000_000,
  /** The items of one list or object in it. */
  listItems: 100_000,
  /** Of JSON, over all the calls in a request. */
  responseCharacters: 32 * 2 ** 20,
  /** A page of a list ends early at this size. */
  pageBytes: 8 * 2 ** 20,
  uploadBytes: 2 ** 31 - 1,
  uploadedFiles: 1000,
  /** A gzip file may grow this many times, beyond its first `requestBytes`. */
  decompression: 200,
  callsPerSecond: 10_000,
  requestsAtOnce: 512,
  /** What a server's requests and responses in hand may hold together. */
  bytesAtOnce: 256 * 2 ** 20,
  /** In each period, a body that is still arriving must bring this much, and a response must be read on. */
  transfer: { periodMs: 15_000, bytes: 64 * 2 ** 10 },
  /** For each key. */
  sessions: 100,
  links: 20,
  signInsPerMinute: 120,
  batchCalls: 256,
  batchItems: 5000,
  documentCharacters: 2_000_000,
  fields: 64,
  idCharacters: 512,
  queryCharacters: 10_000,
  batchQueries: 256,
  hits: 1000,
  filterDepth: 16,
  filterClauses: 256,
  filterValues: 10_000,
  facets: 16,
  tags: 32,
  logDays: 3650,
  rerankDepth: 200,
  fusedLists: 64,
} as const;
