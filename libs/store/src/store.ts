import { PrismaPg } from '@prisma/adapter-pg';
import { messageOf, type Services, TandemError } from '@tandem/contracts';
import pg from 'pg';
import { folderFiles, StoredArtifacts } from './artifacts';
import { Collections } from './collections';
import { Documents } from './documents';
import { PrismaClient } from './generated/client';
import { Imports } from './imports';
import { Judgments } from './judgments';
import { Keys } from './keys';
import { migrate } from './migrate';
import { collectArtifacts, usedArtifacts } from './pruning';
import { QueryLog } from './query-log';
import { Releases } from './releases';
import { Runs } from './runs';
import { Trainers } from './trainers';
import { VectorSpaces } from './vector-spaces';

export interface Store {
  installation: string;
  artifacts: StoredArtifacts;
  collections: Collections;
  documents: Documents;
  imports: Imports;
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

const CONNECT_TIMEOUT_MS = 10_000;

/** Connects, and brings the schema up to date. */
export async function openStore(options: Services): Promise<Store> {
  const client = new pg.Client({ connectionString: options.databaseUrl, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  await client.connect().catch((cause: unknown) => {
    const message = `Could not connect to PostgreSQL at ${client.host}:${client.port}: ${messageOf(cause)}`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  });
  await migrate(client).finally(() => client.end());
  const database = new PrismaClient({ adapter: new PrismaPg({ connectionString: options.databaseUrl, max: 8 }) });
  await database.installation.createMany({ data: {}, skipDuplicates: true });
  const installation = (await database.installation.findFirstOrThrow()).id;
  const artifacts = new StoredArtifacts(
    options.artifacts.startsWith('s3://')
      ? (await import('./s3-files')).s3Files(options.artifacts)
      : folderFiles(options.artifacts),
  );
  await artifacts.claim(installation);
  return {
    installation,
    artifacts,
    collections: new Collections(database),
    documents: new Documents(database),
    imports: new Imports(database),
    judgments: new Judgments(database),
    keys: new Keys(database),
    log: new QueryLog(database),
    releases: new Releases(database),
    runs: new Runs(database),
    spaces: new VectorSpaces(database),
    trainers: new Trainers(database),
    usedArtifacts: () => usedArtifacts(database),
    collectArtifacts: () => collectArtifacts(database, artifacts, installation),
    close: () => database.$disconnect(),
  };
}
