import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Outputs, trpc } from '../../api';
import { count } from '../../format';

export type CollectionState = Outputs['collections']['get'];

/** It is asked for again while the vectors are behind. */
export function useCollectionState(collection: string): UseQueryResult<CollectionState, { message: string }> {
  return useQuery(
    trpc.collections.get.queryOptions(
      { collection },
      { refetchInterval: ({ state }) => (state.data?.vectors?.isCurrent === false ? 1000 : false) },
    ),
  );
}

export function indexState({ vectors }: CollectionState): { label: string; colour: string; note: string } {
  if (!vectors) return { label: 'Ready', colour: 'gray', note: 'Keywords only' };
  if (vectors.error) return { label: 'Embedding failed', colour: 'red', note: vectors.error };
  const rows = `${count(vectors.rows)} vectors`;
  if (!vectors.isCurrent) return { label: 'Embedding', colour: 'blue', note: `${rows} so far; keywords already work` };
  return {
    label: 'Ready',
    colour: 'gray',
    note: `${rows}, searched ${vectors.isApproximate ? 'approximately' : 'exactly'}`,
  };
}
