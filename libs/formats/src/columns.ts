import { looseName } from './rows/row';

/** The names that each kind of column goes by, most telling first, as loose names. */
export const COLUMNS = {
  documentId: ['_id', 'id', 'docid', 'documentid', 'corpusid', 'docno', 'pid', 'passageid', 'productid', 'sku'],
  documentText: [
    'title',
    'name',
    'productname',
    'headline',
    'question',
    'text',
    'body',
    'content',
    'contents',
    'passage',
    'document',
    'abstract',
    'summary',
    'overview',
    'description',
    'productdescription',
    'answer',
  ],
  queryId: ['queryid', 'qid', 'topicid', 'topic', '_id', 'id'],
  queryText: ['query', 'querytext', 'text', 'question', 'title'],
  judgedQueryId: ['queryid', 'qid', 'topicid', 'topic'],
  judgedQueryText: ['query', 'querytext', 'question'],
  judgedDocument: ['corpusid', 'docid', 'documentid', 'docno', 'pid', 'passageid', 'productid', 'sku', '_id', 'id'],
  judgedDocumentText: ['document', 'doc', 'passage', 'text'],
  grade: ['grade', 'relevance', 'rel', 'label', 'judgment', 'judgement', 'score', 'rating'],
  language: ['language', 'lang'],
} as const;

/** Columns that say more about a query or a judgment. They are too common as words to mark a header. */
export const NOTE_COLUMNS = {
  tags: ['tags', 'tag', 'queryclass', 'category'],
  author: ['author', 'judge', 'annotator', 'reviewer'],
  reason: ['reason', 'rationale', 'comment'],
} as const;

const KNOWN = new Set<string>(Object.values(COLUMNS).flat());

export function isKnownColumn(name: string): boolean {
  return KNOWN.has(looseName(name.trim()));
}
