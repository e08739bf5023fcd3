import { type LanguageModel, TandemError } from '@tandem/contracts';
import { z } from 'zod';

const TIMEOUT_MS = 120_000;

const completionSchema = z.object({
  choices: z.array(z.object({ message: z.object({ content: z.string() }) })).min(1),
});

/** What the endpoint says of a failure may quote the key, so only its status is passed on. */
export async function complete(
  { url, model, apiKey }: LanguageModel,
  messages: { role: string; content: string }[],
): Promise<string> {
  const failure = (problem: string, cause?: unknown): TandemError =>
    new TandemError('BAD_GATEWAY', `The language model ${problem}.`, { cause });
  const response = await fetch(`${url.replace(/\/+$/, '')}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    body: JSON.stringify({ model, messages }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause: Error) =>
    Promise.reject(failure(cause.name === 'TimeoutError' ? 'did not answer in time' : 'could not be reached', cause)),
  );
  if (!response.ok) throw failure(`answered with HTTP ${response.status}`);
  const completion = completionSchema.safeParse(await response.json().catch(() => undefined));
  if (!completion.success) throw failure('did not answer with a chat completion');
  return completion.data.choices[0].message.content;
}
