import { config } from 'zod';

// Zod tries `new Function` as it makes its first schema, which the page's security policy forbids.
config({ jitless: true });
