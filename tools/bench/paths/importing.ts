import { join } from 'node:path';
import type { DataSet } from '../data-set';
import { printRace, timed } from '../measure';
import { peer, scratch } from '../peer';
import { runTandem, tandemCommand, withServer } from '../server-process';

/** From the corpus's file to its being searchable by keyword. The server is running, and the command's own start counts. */
export async function importing({ name, corpus }: DataSet): Promise<void> {
  const home = join(scratch, `${name}.home`);
  const [ms] = await withServer(tandemCommand('serve', '--port', '0'), home, () =>
    timed(() =>
      runTandem(home, 'import', name, corpus, '--model', 'none', '--fields', 'title,text', '--language', 'en'),
    ),
  );
  const value = peer<number>('load.js', { corpus, folder: join(scratch, `${name}.lexical`) });
  printRace('Lexical import', 's', { value: ms / 1000 }, [{ name: 'LanceDB', value }]);
}
