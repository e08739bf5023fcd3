import { isDamage, messageOf, type Method, type RankingOptions, TandemError } from '@tandem/contracts';
import { logger } from '@tandem/runtime';
import { z } from 'zod';
import { type LoadedMethod, METHOD_OPTIONS, type MethodModule, type ReleaseLoader } from './method';
import { entriesOf, METHOD_MODULES, type MethodTable, whyLacking } from './table';

async function loadMethod(name: Method, method: MethodModule, release: ReleaseLoader): Promise<LoadedMethod> {
  const stored = method.state?.schema.safeParse(release.spec.methods[name] ?? method.state.initial);
  if (stored?.error) throw new TandemError('PRECONDITION_FAILED', z.prettifyError(stored.error));
  const loaded = await method.load(stored?.data ?? {}, release);
  if (name === release.spec.method) await loaded.preload?.();
  return loaded;
}

/** A release's methods: those that loaded, and why each of the others is unavailable. */
export class ReleaseMethods {
  private readonly loaded = new Map<Method, LoadedMethod>();
  private readonly reasons = new Map<Method, string>();
  /** The methods that the release has, and that have yet to load. */
  private readonly pending = new Set<Method>();

  private constructor(
    private readonly table: MethodTable,
    private readonly release: ReleaseLoader,
  ) {
    for (const [name, method] of entriesOf(table)) {
      const lack = whyLacking(release.spec, name, method);
      if (lack) this.reasons.set(name, `${lack}.`);
      else this.pending.add(name);
    }
  }

  static async load(release: ReleaseLoader, table = METHOD_MODULES): Promise<ReleaseMethods> {
    const methods = new ReleaseMethods(table, release);
    await methods.loadPending();
    return methods;
  }

  /**
   * A method whose files are damaged is left out, until a later call finds them whole. It throws only if they cannot be
   * reached, which may pass.
   */
  async loadPending(): Promise<void> {
    for (const name of this.pending) {
      try {
        this.loaded.set(name, await loadMethod(name, this.table[name], this.release));
        this.pending.delete(name);
      } catch (error) {
        if (!isDamage(error)) throw error;
        const isNews = !this.reasons.has(name);
        this.reasons.set(name, `it could not be loaded. ${messageOf(error)}`);
        if (isNews) logger().error(this.unavailable(name).message);
      }
    }
  }

  get available(): Method[] {
    return entriesOf(this.table).flatMap(([name]) => (this.loaded.has(name) ? name : []));
  }

  /** The release's own method or, if that did not load, the plainest that did. */
  get served(): Method {
    return [this.release.spec.method, 'static' as const].find((name) => this.loaded.has(name)) ?? 'bm25';
  }

  /** Throws if the method is unavailable. */
  get(name: Method): LoadedMethod {
    const method = this.loaded.get(name);
    if (!method) throw this.unavailable(name);
    return method;
  }

  /** The method for a search. An option that it would ignore is a mistake. */
  chosenBy(options: RankingOptions & { method?: Method }): Method {
    const given = METHOD_OPTIONS.filter((option) => options[option] !== undefined);
    const chosen = options.method ?? (given.length ? 'static' : this.served);
    const ignored = given.find((option) => !this.table[chosen].options?.includes(option));
    if (!ignored) return chosen;
    const readers = entriesOf(this.table).flatMap(([name, method]) => (method.options?.includes(ignored) ? name : []));
    throw new TandemError('BAD_REQUEST', `${ignored} applies to ${readers.join(' and ')}, not to ${chosen}.`);
  }

  private unavailable(name: Method): TandemError {
    return new TandemError('PRECONDITION_FAILED', `The method ${name} is not available: ${this.reasons.get(name)}`);
  }
}
