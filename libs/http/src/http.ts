import type { Dispatcher, RetryHandler } from 'undici';

const THIS_MACHINE = 'localhost,127.0.0.1,[::1]';
const FIRST_WAIT_MS = 500;
/** A service that asks for a longer wait is not asked again. */
const LONGEST_WAIT_MS = 60_000;

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504, 529];
const TIMEOUT_CODES = ['ETIMEDOUT', 'UND_ERR_CONNECT_TIMEOUT', 'UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_BODY_TIMEOUT'];
const PASSING_CODES = [
  ...TIMEOUT_CODES,
  'ECONNREFUSED',
  'ECONNRESET',
  'EPIPE',
  'EAI_AGAIN',
  'UND_ERR_SOCKET',
  'UND_ERR_RES_CONTENT_LENGTH_MISMATCH',
];

/** What undici throws. It has a status and headers if the service answered. */
export interface HttpError extends Error {
  code?: string;
  statusCode?: number;
  headers?: Dispatcher.ResponseData['headers'];
}

export function isTimeout({ code = '', name }: HttpError): boolean {
  return TIMEOUT_CODES.includes(code) || name === 'TimeoutError';
}

/** Retry-After is a number of seconds, or a date. */
export function askedWaitMs({ headers }: HttpError): number | undefined {
  const asked = String(headers?.['retry-after']);
  const waitMs = Number.isNaN(Number(asked)) ? Date.parse(asked) - Date.now() : Number(asked) * 1000;
  return waitMs > 0 ? waitMs : undefined;
}

/** undici's own policy would cut a long Retry-After short, and so ask again before it is welcome. */
function retryPolicy(retries: number): RetryHandler.RetryCallback {
  return (error: HttpError, { state }, done) => {
    const { statusCode, code = '' } = error;
    const mayPass = statusCode ? PASSING_STATUSES.includes(statusCode) : PASSING_CODES.includes(code);
    const waitMs = askedWaitMs(error) ?? FIRST_WAIT_MS * 2 ** (state.counter - 1);
    if (mayPass && state.counter <= retries && waitMs <= LONGEST_WAIT_MS) setTimeout(done, waitMs, null);
    else done(error);
  };
}

interface AgentOptions {
  /** How long the service may be silent. */
  timeoutMs: number;
  /** With this, failures that may pass are tried again, and a cut response goes on from where it stopped. */
  retries?: number;
  /** Keeps users' text from going through a proxy to a service on this machine, unless NO_PROXY says otherwise. */
  carriesUserText?: boolean;
}

/** Connections that follow HTTPS_PROXY, HTTP_PROXY and NO_PROXY. undici loads here, since most starts never need it. */
export async function openAgent({ timeoutMs, retries, carriesUserText }: AgentOptions): Promise<Dispatcher> {
  const { EnvHttpProxyAgent, interceptors, Pool } = await import('undici');
  const timeouts = { headersTimeout: Math.ceil(timeoutMs), bodyTimeout: Math.ceil(timeoutMs) };
  // HTTP/2 reports a cut response with codes of its own, which the retries do not know.
  const pool = (origin: string | URL, options: object): Dispatcher =>
    new Pool(origin, { ...options, ...timeouts, allowH2: false });
  const agent = new EnvHttpProxyAgent({
    noProxy: process.env.no_proxy ?? process.env.NO_PROXY ?? (carriesUserText ? THIS_MACHINE : ''),
    // Proxies seldom allow a tunnel to a plain HTTP port.
    proxyTunnel: false,
    factory: pool,
    clientFactory: pool,
  });
  if (retries === undefined) return agent;
  return agent.compose(
    interceptors.retry({ retry: retryPolicy(retries), statusCodes: PASSING_STATUSES }),
    interceptors.redirect({ maxRedirections: 10 }),
    interceptors.responseError(),
  );
}

/** Asks for a whole address, where a dispatcher wants it in parts. */
export function send(
  agent: Dispatcher,
  url: string,
  options: Omit<Dispatcher.RequestOptions, 'origin' | 'path'>,
): Promise<Dispatcher.ResponseData> {
  const { origin, pathname, search } = new URL(url);
  return agent.request({ ...options, origin, path: pathname + search });
}
