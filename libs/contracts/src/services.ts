/** Where the platform's state lives. */
export interface Services {
  databaseUrl: string;
  /** With this, the queues live in Redis. Without, in PostgreSQL. */
  redisUrl?: string;
  artifactsFolder: string;
}
