import { createWriteStream, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, TandemError } from '@tandem/contracts';
import { askedWaitMs, type HttpError, isTimeout, openAgent, send } from '@tandem/http';
import type { Dispatcher } from 'undici';
import { z } from 'zod';

/** The default of Hugging Face's own client. */
const TIMEOUT_SECONDS = 10;
const RETRIES = 4;

const listingSchema = z.object({
  sha: z.string().regex(/^[\w-]+$/),
  gated: z.unknown().optional(),
  siblings: z.array(z.object({ rfilename: z.string() })),
});

/** A model's repository at one commit. */
export interface Repository {
  id: string;
  commit: string;
  paths: string[];
  isGated: boolean;
}

/**
 * The Hugging Face hub, or the mirror at HF_ENDPOINT. No failure here is a BAD_GATEWAY, on which tRPC's client would
 * begin the download again without end.
 */
export class Hub {
  private readonly endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');

  private constructor(private readonly agent: Dispatcher) {}

  static async open(): Promise<Hub> {
    const timeoutMs = (Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || TIMEOUT_SECONDS) * 1000;
    return new Hub(await openAgent({ timeoutMs, retries: RETRIES }));
  }

  /** The first of these ids that the hub has. */
  async find([id, ...others]: string[]): Promise<Repository> {
    try {
      const { body } = await this.get(`api/models/${id}`);
      const { sha, gated, siblings } = listingSchema.parse(await body.json());
      return { id, commit: sha, paths: siblings.map(({ rfilename }) => rfilename), isGated: Boolean(gated) };
    } catch (error) {
      const failure = this.explain({ id, isGated: false }, error as HttpError);
      if (failure.code === 'NOT_FOUND' && others.length) return this.find(others);
      throw failure;
    }
  }

  /** Goes on from what `file` already holds. */
  async download(
    repository: Repository,
    path: string,
    file: string,
    onProgress?: (fraction: number) => void,
  ): Promise<void> {
    await mkdir(dirname(file), { recursive: true });
    // The last byte is asked for again, because a hub refuses the empty range after a whole file.
    const held = Math.max(0, (statSync(file, { throwIfNoEntry: false })?.size ?? 0) - 1);
    const copyFrom = async (offset: number): Promise<void> => {
      const address = `${repository.id}/resolve/${repository.commit}/${path}`;
      const { statusCode, headers, body } = await this.get(address, offset ? { range: `bytes=${offset}-` } : {});
      const start = statusCode === 206 ? offset : 0;
      const totalBytes = start + (Number(headers['content-length']) || Infinity);
      const output = createWriteStream(file, { start, flags: start ? 'r+' : 'w', flush: true });
      output.on('drain', () => onProgress?.((start + output.bytesWritten) / totalBytes));
      await pipeline(body, output);
    };
    await copyFrom(held)
      // These answers to a range mean that the file must come from its start.
      .catch((error: HttpError) => ([200, 416].includes(error.statusCode!) ? copyFrom(0) : Promise.reject(error)))
      .catch((error: HttpError & NodeJS.ErrnoException) => {
        throw error.path || error.code === 'ENOSPC' ? error : this.explain(repository, error);
      });
    onProgress?.(1);
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }

  private async get(path: string, headers: Record<string, string> = {}): Promise<Dispatcher.ResponseData> {
    const token = process.env.HF_TOKEN;
    return send(this.agent, `${this.endpoint}/${path}`, {
      method: 'GET',
      headers: { 'user-agent': 'tandem', ...headers, ...(token && { authorization: `Bearer ${token}` }) },
    });
  }

  private explain({ id, isGated }: Pick<Repository, 'id' | 'isGated'>, cause: HttpError): TandemError {
    const { statusCode: status = 0, headers } = cause;
    const hub = URL.parse(this.endpoint)?.origin ?? 'HF_ENDPOINT';
    if ((status === 401 || status === 403) && (isGated || headers?.['x-error-code'] === 'GatedRepo')) {
      const advice = `Accept its terms at ${hub}/${id}, and set HF_TOKEN to a token of that account.`;
      return new TandemError('PRECONDITION_FAILED', `The model "${id}" is gated. ${advice}`);
    }
    if ([401, 403, 404].includes(status)) {
      const advice = 'Check the name; a private model needs HF_TOKEN.';
      return new TandemError('NOT_FOUND', `The model "${id}" is not available from ${hub} (HTTP ${status}). ${advice}`);
    }
    const message = `Could not download the model "${id}" from ${hub}: ${describeFailure(cause)} A model folder works offline.`;
    return new TandemError('PRECONDITION_FAILED', message, { cause });
  }
}

function describeFailure(error: HttpError): string {
  const { statusCode: status = 0 } = error;
  const waitMs = askedWaitMs(error);
  if (error instanceof SyntaxError || error instanceof z.ZodError)
    return "the answer was not a model's list of files. Check HF_ENDPOINT, and whether the network wants a sign-in.";
  if (isTimeout(error)) return 'it did not answer in time. Try again, or raise HF_HUB_DOWNLOAD_TIMEOUT.';
  if (status === 407) return 'the proxy wants a password. Put it in HTTPS_PROXY.';
  if (status >= 400)
    return `it answered with HTTP ${status}. Try again ${waitMs ? `in ${Math.ceil(waitMs / 1000)} seconds` : 'later'}.`;
  return `the connection failed (${messageOf(error)}). Check the network and HTTPS_PROXY, and try again.`;
}
