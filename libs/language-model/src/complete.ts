import { type LanguageModel, TandemError } from '@tandem/contracts';
import { askedWaitMs, type HttpError, isTimeout, openAgent, send } from '@tandem/http';
import { z } from 'zod';

const TIMEOUT_SECONDS = 120;
/** How often a prompt is sent again, and how many timeouts all of its attempts may last together. */
const PATIENCE = { waitingCaller: { retries: 2, timeouts: 1 }, background: { retries: 4, timeouts: 3 } };

const partsSchema = z
  .array(z.object({ type: z.string(), text: z.string().optional() }))
  .transform((parts) => parts.map(({ type, text }) => (type === 'text' ? text : '')).join(''));
const completionSchema = z.object({
  choices: z.array(z.object({ message: z.object({ content: z.union([z.string(), partsSchema]).nullish() }) })).min(1),
});

const CHECK_ADDRESS = 'Check TANDEM_LLM_URL, which ends before /chat/completions.';

/** A failure that is about one prompt. The model may well answer the next. */
export class UnansweredPrompt extends TandemError {}

/** What the endpoint says of a failure may quote the key, so only its status is passed on. */
function explain(cause: HttpError): TandemError {
  const { statusCode: status } = cause;
  const failure = (problem: string, Kind = TandemError): TandemError =>
    new Kind('BAD_GATEWAY', `The language model ${problem}`);
  if (isTimeout(cause)) return failure('did not answer in time. Raise TANDEM_LLM_TIMEOUT_SECONDS if it is slow.');
  if (!status)
    return failure(`could not be reached (${cause.code ?? cause.name}). Check that it runs at TANDEM_LLM_URL.`);
  const answered = `answered with HTTP ${status}.`;
  if (status === 401 || status === 403) return failure(`${answered} Check TANDEM_LLM_API_KEY.`);
  if (status === 404) return failure(`${answered} Check TANDEM_LLM_MODEL. ${CHECK_ADDRESS}`);
  if ([400, 413, 422].includes(status))
    return failure(`${answered} Check TANDEM_LLM_MODEL, and that the prompt fits its context.`, UnansweredPrompt);
  const waitMs = askedWaitMs(cause);
  const when = waitMs ? `in ${Math.ceil(waitMs / 1000)} seconds` : 'later';
  return failure(`${answered} Try again ${when}${status === 429 || status === 402 ? ', or check its quota' : ''}.`);
}

/** Reasoning models think first. A chat template may supply the opening tag, and a token limit may cut the closing one. */
function withoutThinking(content: string): string {
  return content
    .replace(/^[^]*<\/think(ing)?>/i, '')
    .replace(/^\s*<think(ing)?>[^]*/i, '')
    .trim();
}

/** The model's answer, which is never empty. */
export async function complete(
  { url, model, apiKey, timeoutSeconds = TIMEOUT_SECONDS }: LanguageModel,
  messages: { role: string; content: string }[],
  { isPatient, signal }: { isPatient?: boolean; signal?: AbortSignal } = {},
): Promise<string> {
  const timeoutMs = Math.ceil(timeoutSeconds * 1000);
  const { retries, timeouts } = isPatient ? PATIENCE.background : PATIENCE.waitingCaller;
  // Some gateways trickle spaces while they wait, and so are never silent.
  const deadline = AbortSignal.timeout(timeouts * Math.max(timeoutMs, TIMEOUT_SECONDS * 1000));
  const agent = await openAgent({ timeoutMs, retries, carriesUserText: true });
  const reply = await send(agent, `${url.replace(/\/+$/, '')}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    body: JSON.stringify({ model, messages }),
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  })
    .then(({ body }) => body.json())
    .catch((error: HttpError) => (error instanceof SyntaxError ? undefined : Promise.reject(explain(error))))
    .finally(() => agent.destroy());
  const { data } = completionSchema.safeParse(reply);
  if (!data)
    throw new TandemError('BAD_GATEWAY', `The language model did not answer with a chat completion. ${CHECK_ADDRESS}`);
  const answer = withoutThinking(data.choices[0].message.content ?? '');
  if (answer) return answer;
  throw new UnansweredPrompt(
    'BAD_GATEWAY',
    'The language model gave an empty answer. It may have refused, or spent all its tokens on thinking.',
  );
}
