import type { RankingOptions } from '@tandem/contracts';
import { note, printable, printJson } from '../output';
import { withSession } from '../session';

export async function answerCommand(
  collection: string,
  words: string[],
  { json, ...options }: RankingOptions & { json?: boolean },
): Promise<void> {
  const result = await withSession({ trainer: false }, ({ api }) =>
    api.answer.query({ collection, query: words.join(' '), ...options }),
  );
  if (json) return printJson(result);
  const { answer, rejected, passages } = result;
  if (answer !== null) console.log(`${answer.split('\n').map(printable).join('\n')}\n`);
  else
    note(
      passages.length
        ? 'No language model is set (TANDEM_LLM_URL), so these are the best passages.'
        : 'Nothing was found.',
    );
  for (const [i, { id, text }] of passages.entries()) console.log(`[${i + 1}] ${printable(id)}: ${printable(text)}`);
  for (const { number, claim } of rejected) note(`Removed the citation [${number}], which does not support: ${claim}`);
}
