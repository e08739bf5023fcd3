import { POSITION_TABLE, TOKEN_TABLE } from '@tandem/dense';
import { folderWith, jsonLines } from './files';
import { SPECIAL_TOKENS, tinyModel } from './models';

/** A BEIR folder. Each query is its text and the id of its one relevant document. */
export function beirFolder(documents: object[], queries: [string, string][]): string {
  return folderWith({
    'corpus.jsonl': jsonLines(documents),
    'queries.jsonl': jsonLines(queries.map(([text], i) => ({ _id: `q${i}`, text }))),
    'qrels/all.tsv': `query-id\tcorpus-id\tscore\n${queries.map(([, id], i) => `q${i}\t${id}\t1\n`).join('')}`,
  });
}

/**
 * Two families of queries that no one alpha can serve. The encoder takes `s7` for `t7` and cannot read `c7`; BM25 sees
 * only `c7`. "concerning s7 c7" wants the document "t7", and "part s7 c7" the document "c7".
 */
export async function plantedFamilies(): Promise<{ model: string; data: string }> {
  const topics = [...Array(40).keys()];
  const model = await tinyModel({
    words: [...topics.flatMap((i) => [`s${i}`, `t${i}`]), 'concerning', 'part'],
    plant: (weights) => {
      const { data } = weights[TOKEN_TABLE];
      weights[POSITION_TABLE].data.fill(0);
      data.set(data.map((value) => value * 10));
      for (const i of topics) {
        const synonym = (SPECIAL_TOKENS.length + 2 * i) * 32;
        data.copyWithin(synonym + 32, synonym, synonym + 32);
      }
    },
  });
  const documents = topics.flatMap((i) => [`t${i}`, `c${i}`]).map((text) => ({ _id: text, text }));
  const queries = topics.flatMap((i) =>
    [...Array(12).keys()].flatMap((shift): [string, string][] => {
      const words = `s${i} s${i} c${(i + shift) % 40}`;
      return [
        [`concerning ${words}`, `t${i}`],
        [`part ${words}`, `c${(i + shift) % 40}`],
      ];
    }),
  );
  return { model, data: beirFolder(documents, queries) };
}

/** Queries whose words the encoder must learn to link to the documents', since the two share none. */
export async function plantedNicknames(): Promise<{ model: string; data: string }> {
  const topics = [...Array(12).keys()];
  const fillers = [...Array(16).keys()].map((i) => `f${i}`);
  const model = await tinyModel({ words: [...topics.flatMap((i) => [`nick${i}`, `name${i}`]), ...fillers] });
  const queries = topics.flatMap((i) => fillers.map((filler): [string, string] => [`nick${i} ${filler}`, `d${i}`]));
  return {
    model,
    data: beirFolder(
      topics.map((i) => ({ _id: `d${i}`, title: `name${i}`, text: `page ${i}` })),
      queries,
    ),
  };
}

/**
 * Keywords alone cannot tell `right7` from `wrong7`, which has the same words in another order. A third of the queries
 * ask for `secret7` by a name that it does not contain, and only other queries' judgments can find it.
 */
export function plantedPhrases(): { documents: { _id: string; text: string }[]; queries: [string, string][] } {
  const topics = [...Array(30).keys()];
  const documents = topics.flatMap((i) => [
    { _id: `right${i}`, text: `red${i} barn${i} stands near old well, alias${i} too` },
    { _id: `wrong${i}`, text: `barn${i} stands near old red${i} well, alias${i} too` },
    { _id: `secret${i}`, text: `hidden${i} page` },
  ]);
  const queries = topics.flatMap((i) =>
    [...Array(9).keys()].map((n): [string, string] =>
      n < 6 ? [`red${i} barn${i} ${n}`, `right${i}`] : [`alias${i} ${n}`, `secret${i}`],
    ),
  );
  return { documents, queries };
}
