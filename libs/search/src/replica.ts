import type { Document, EncoderSpec } from '@tandem/contracts';
import type { DenseIndex, DocumentLookUp, LexicalIndex } from './indexes';

export interface Entry {
  document: Document;
  textKeys: string[];
  /** The language that it is analysed in. */
  language: string;
}

/**
 * One index of a collection, in an engine: its documents, with the fields and language of some releases. It applies the
 * database's writes in order, so every replica converges.
 */
export interface Replica {
  documents: DocumentLookUp;
  lexical: LexicalIndex;
  /**
   * Applies the writes up to `seq`, and takes in the vectors stored since the last call. At the `keyword` stage an engine
   * may leave the vectors, so that a write does not wait for them. Calls may overlap.
   */
  catchUp(seq: number, stage?: 'keyword' | 'vector'): Promise<void>;
  /** An encoder's vectors, which follow this replica until they are closed. Loading them does not hold up `catchUp`. */
  followVectors(encoder: EncoderSpec, width: number): Promise<{ index: DenseIndex; close(): void }>;
  /** Those of the documents that exist. */
  entries(ids: readonly string[]): Promise<Map<string, Entry>>;
  ids(): Promise<string[]>;
  readonly size: number;
  /** The fields in which some document has a word. */
  readonly fieldsInUse: string[];
}

/** What a document has in common with its copies and with the other members of its group. */
export function identitiesIn(entries: ReadonlyMap<string, Entry>): (id: string) => string[] {
  return (id) => {
    const entry = entries.get(id);
    if (!entry) return [];
    const { document, textKeys } = entry;
    return document.group === undefined ? [textKeys[0]] : [textKeys[0], `group ${document.group}`];
  };
}
