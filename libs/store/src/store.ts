import { PrismaPg } from '@prisma/adapter-pg';
import type { Services } from '@tandem/contracts';
import { localFiles, StoredArtifacts } from './artifacts';
import { Collections } from './collections';
import { withDatabase } from './database-place';
import { Documents } from './documents';
import { PrismaClient } from './generated/client';
import { Imports } from './imports';
import { Indexes } from './indexes';
import { Judgments } from './judgments';
import { Keys } from './keys';
import { migrate } from './migrate';
import { collectArtifacts, usedArtifacts } from './pruning';
import { QueryLog } from './query-log';
import { Releases } from './releases';
import { Runs } from './runs';
import { Trainers } from './trainers';
import { VectorSpaces } from './vector-spaces';

export { poolConfig, withDatabase } from './database-place';
export { parameterOf, refuseSharedSessions, withParameter } from './postgres';

export interface Store {
  installation: string;
  artifacts: StoredArtifacts;
  collections: Collections;
  documents: Documents;
  imports: Imports;
  indexes: Indexes;
  judgments: Judgments;
  keys: Keys;
  log: QueryLog;
  releases: Releases;
  runs: Runs;
  spaces: VectorSpaces;
  trainers: Trainers;
  usedArtifacts(): Promise<{ key: string; use: string }[]>;
  /** Deletes the artifacts that nothing uses any more. */
  collectArtifacts: () => Promise<void>;
  close(): Promise<void>;
}

/** Connects, and brings the schema up to date. */
export async function openStore(options: Services): Promise<Store> {
  const { pool, schema } = await withDatabase(options.databaseUrl, async (client, place) => {
    await migrate(client);
    return place;
  });
  const connect = (max: number): PrismaClient =>
    new PrismaClient({ adapter: new PrismaPg({ ...pool, max }, { schema }) });
  // Keys have connections of their own, so that one can be revoked while its calls hold all the others.
  const [database, keyDatabase] = [connect(8), connect(2)];
  await database.installation.createMany({ data: {}, skipDuplicates: true });
  const installation = (await database.installation.findFirstOrThrow()).id;
  const artifacts = new StoredArtifacts(
    options.artifacts.startsWith('s3://')
      ? await (await import('./s3-files')).s3Files(options.artifacts)
      : localFiles(options.artifacts),
  );
  await artifacts.claim(installation);
  return {
    installation,
    artifacts,
    collections: new Collections(database),
    documents: new Documents(database),
    imports: new Imports(database),
    indexes: new Indexes(database),
    judgments: new Judgments(database),
    keys: new Keys(keyDatabase),
    log: new QueryLog(database),
    releases: new Releases(database),
    runs: new Runs(database),
    spaces: new VectorSpaces(database),
    trainers: new Trainers(database),
    usedArtifacts: () => usedArtifacts(database),
    collectArtifacts: () => collectArtifacts(database, artifacts, installation),
    close: async () => void (await Promise.all([database.$disconnect(), keyDatabase.$disconnect()])),
  };
}
