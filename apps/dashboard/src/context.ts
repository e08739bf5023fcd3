import { type Caller, hasScope, type Scope } from '@tandem/contracts';
import { createContext, useContext } from 'react';
import { useParams } from 'react-router';

export const CallerContext = createContext<Caller>({ name: '', scope: 'search', collections: [] });

export function useCan(scope: Scope): boolean {
  return hasScope(useContext(CallerContext), scope);
}

/** The name of the collection that the page is about. */
export function useCollection(): string {
  return useParams().collection!;
}

export function pathOf(collection: string, page: string, search?: Record<string, string>): string {
  return `/c/${encodeURIComponent(collection)}/${page}${search ? `?${new URLSearchParams(search)}` : ''}`;
}
