import type pg from 'pg';

/** A release of version 1 had each method's state under keys of its own. Version 2 has them all under `methods`. */
export function gatherMethods(client: pg.ClientBase): Promise<unknown> {
  return client.query(`
    UPDATE "Release" SET spec = (spec - '{alpha,leserAlpha,ranges,qdapS,qdapL,ranker}'::text[]) || jsonb_build_object(
      'version', 2,
      'lexical', (spec -> 'lexical') || '{"analysis": 1}',
      'methods', jsonb_strip_nulls(jsonb_build_object(
        'static', jsonb_build_object('alpha', spec -> 'alpha'),
        'leser', jsonb_build_object('alpha', spec -> 'leserAlpha'),
        'dbsf-fixed', spec -> 'ranges',
        'qdap-s', spec -> 'qdapS',
        'qdap-l', spec -> 'qdapL',
        'ranker', spec -> 'ranker')))
    WHERE spec ->> 'version' = '1'`);
}
