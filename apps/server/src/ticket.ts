import type { ServerResponse } from 'node:http';
import { availableParallelism } from 'node:os';
import { LIMITS, TandemError } from '@tandem/contracts';
import { pause } from '@tandem/runtime';
import pLimit, { type LimitFunction } from 'p-limit';
import type { FairPool } from './fair-pool';

/** A request may hold this much without asking, so that ordinary ones go on when large ones have taken the rest. */
const UNCOUNTED_BYTES = 256 * 2 ** 10;
const BATCHED_CALLS_AT_ONCE = 8;

/** Where a key's calls wait, so that few of them are ever ahead of another key's. */
export type Lines = Record<'single' | 'bulk', LimitFunction>;

export function newLines(): Lines {
  return { single: pLimit(Math.max(16, 2 * availableParallelism())), bulk: pLimit(4) };
}

interface Admitted {
  keyHash: string;
  /** More than one in a tRPC batch. */
  calls: number;
  response: ServerResponse;
  memory: FairPool;
  lines: Lines;
  onEnd: () => void;
}

/** One request's use of the server. It lasts until both the response and the work have ended: hanging up frees nothing. */
export class Ticket {
  /** How many values the body's JSON has, if it was large enough to be counted. */
  values = 0;
  private bytes = 0;
  private takenBytes = 0;
  private responseCharacters = 0;
  private users = 1;
  private readonly batch?: LimitFunction;

  constructor(private readonly admitted: Admitted) {
    if (admitted.calls > 1) this.batch = pLimit(BATCHED_CALLS_AT_ONCE);
    admitted.response.once('close', () => this.leave());
  }

  /** Whether it holds so much that sending its response may be long work. */
  get isLarge(): boolean {
    return this.takenBytes > 0;
  }

  /** Counts memory against the key's share. */
  hold(bytes: number): void {
    this.requireCaller();
    const { memory, keyHash } = this.admitted;
    const lacking = this.bytes + bytes - UNCOUNTED_BYTES - this.takenBytes;
    if (lacking > 0 && !memory.take(keyHash, lacking, this.takenBytes))
      throw new TandemError('SERVICE_UNAVAILABLE', "This key's share of the server's memory is in use. Try again.");
    this.takenBytes += Math.max(0, lacking);
    this.bytes += bytes;
  }

  /** Counts a part of the response. The first may have any size, so that whatever is stored can be read. */
  readonly countResponse = (characters: number): void => {
    const isFirst = this.responseCharacters === 0;
    this.responseCharacters += characters;
    if (this.responseCharacters > LIMITS.responseCharacters && !isFirst) throw responseTooLarge();
    this.hold(characters);
  };

  /** Runs one of the request's calls. Those of a batch go a few at a time. */
  run<T>(call: () => Promise<T>): Promise<T> {
    this.requireCaller();
    this.users++;
    const batched = async (): Promise<T> => {
      await pause();
      this.requireCaller();
      return call();
    };
    return (this.batch ? this.batch(batched) : call()).finally(() => this.leave());
  }

  /** Runs work that needs the processor or much memory, behind the key's earlier work of its kind. */
  inLine<T>(line: keyof Lines, work: () => Promise<T>): Promise<T> {
    return this.admitted.lines[line](() => {
      this.requireCaller();
      return work();
    });
  }

  private requireCaller(): void {
    if (this.admitted.response.closed) throw new DOMException('The caller has hung up.', 'AbortError');
  }

  private leave(): void {
    if (--this.users > 0) return;
    this.admitted.memory.giveBack(this.admitted.keyHash, this.takenBytes);
    this.admitted.onEnd();
  }
}

export function responseTooLarge(): TandemError {
  return new TandemError(
    'PAYLOAD_TOO_LARGE',
    `The response would be over ${LIMITS.responseCharacters / 2 ** 20} Mi characters. Ask for fewer at once, or search with content: false.`,
  );
}
