import type { DeviceName } from './run';

/** An OpenAI-compatible endpoint. Only the operator sets it. */
export interface LanguageModel {
  /** The part before `/chat/completions`. */
  url: string;
  model?: string;
  apiKey?: string;
  /** How long one attempt may be silent. */
  timeoutSeconds?: number;
}

/** Where the platform's state lives. */
export interface Services {
  databaseUrl: string;
  /** With this, the queues live in Redis. Without, in PostgreSQL. */
  redisUrl?: string;
  /** A folder, or `s3://bucket/prefix`. */
  artifacts: string;
  /** With this, the indexes live in OpenSearch. Commas part its nodes. */
  openSearchUrl?: string;
  /** Where a trainer embeds what is imported or written. A tuning run names its own. */
  device?: DeviceName;
  languageModel?: LanguageModel;
}
