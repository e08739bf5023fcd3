import { TandemError } from '@tandem/contracts';
import { once } from '@tandem/runtime';
import type { Engine } from '..';
import { OpenSearchReplica } from './replica';
import { ask, connect, requireVersion } from './requests';

/** Indexes are named by the installation, so that several can share a cluster, and then by index and encoder. */
export function openSearchEngine(urls: string, installation: string): Engine {
  const client = connect(urls);
  const prefix = `tandem-${installation}-`;
  const checkVersion = once(() => requireVersion(client));
  return {
    async open(source, lexical, seq) {
      await checkVersion();
      return OpenSearchReplica.open(client, `${prefix}index${source.id}`, source, lexical, seq);
    },

    async collect(inUse) {
      // An index is made after its row, so those listed first are all known to the later query.
      const names = Object.keys(await ask<object>(() => client.indices.getAlias({ index: `${prefix}*` })));
      const used = new Map((await inUse()).map(({ id, encoders }) => [`index${id}`, encoders]));
      for (const name of names) {
        const [id, fingerprint] = name.slice(prefix.length).split('.')[0].split('-');
        const isUsed = fingerprint ? used.get(id)?.includes(fingerprint) : used.has(id);
        if (!isUsed) await ask(() => client.indices.delete({ index: name, ignore_unavailable: true }));
      }
    },

    async check() {
      await checkVersion();
      const plugins = await ask<{ component: string }[]>(() => client.cat.plugins({ format: 'json' }));
      if (!plugins.some(({ component }) => component === 'opensearch-knn'))
        throw new TandemError('PRECONDITION_FAILED', 'OpenSearch lacks the k-NN plugin, which vectors need.');
    },

    close: () => client.close(),
  };
}
