import { setTimeout as sleep } from 'node:timers/promises';
import type { clientOf } from '@tandem/testing';
import type { Ledger } from './ledger';

export const collection = 'nicknames';

export type Api = ReturnType<typeof clientOf>;

/** Edits, imports, tunes, promotes and rolls back until it is told to stop. Failures are expected, and go to the ledger. */
export async function work(api: Api, ledger: Ledger, random: () => number, stop: AbortSignal): Promise<void> {
  const documentsOf = (changes: Map<string, string>) => [...changes].map(([id, text]) => ({ id, fields: { text } }));
  const patience = () => ({ signal: AbortSignal.timeout(5000) });
  for (let turn = 0; !stop.aborted; turn++, await sleep(100)) {
    const [lot, id] = [random(), `edited${Math.floor(random() * 40)}`];
    if (lot < 0.55) {
      const changes = new Map([[id, `f1 turn${turn}`]]);
      await ledger.write(changes, () => api.documents.upsert.mutate({ collection, documents: documentsOf(changes) }));
    } else if (lot < 0.7) {
      await ledger.write(new Map([[id, undefined]]), () => api.documents.delete.mutate({ collection, ids: [id] }));
    } else if (lot < 0.85) {
      const changes = new Map([0, 1].map((part) => [`imported${turn}-${part}`, `f2 turn${turn}`]));
      await ledger.write(changes, async () => {
        const { importId } = await api.imports.begin.mutate();
        for (const document of documentsOf(changes))
          await api.imports.append.mutate({ importId, documents: [document] });
        await api.imports.commit.mutate({ importId, collection });
      });
    } else if (lot < 0.95) {
      await api.runs.start
        .mutate({ collection, promote: 'always', epochs: 1, budgetMinutes: 0.05 }, patience())
        .catch(() => {});
    } else {
      const switching =
        lot < 0.975
          ? api.releases.rollback.mutate({ collection }, patience())
          : api.releases.promote.mutate({ collection, release: 1 }, patience());
      await switching.catch(() => {});
    }
  }
}
