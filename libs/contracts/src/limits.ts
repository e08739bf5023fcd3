/** Input past these is refused. docs/api.md states them for users. */
export const LIMITS = {
  requestBytes: 64 * 2 ** 20,
  uploadBytes: 2 ** 31 - 1,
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
  rerankDepth: 200,
  fusedLists: 64,
} as const;
