-- The keys are filled in by libs/store/src/key-queries.ts, since SQL cannot compute them.
ALTER TABLE "Query" ADD COLUMN "key" TEXT NOT NULL DEFAULT '';
CREATE INDEX "Query_collectionId_key_idx" ON "Query"("collectionId", "key");

-- An index entry holds 2,704 bytes, which two of the longest ids exceed, so it holds a hash of the document's id.
ALTER TABLE "Judgment" DROP CONSTRAINT "Judgment_pkey", ADD COLUMN "id" BIGSERIAL NOT NULL,
  ADD CONSTRAINT "Judgment_pkey" PRIMARY KEY ("id");
CREATE UNIQUE INDEX "Judgment_pair_key"
  ON "Judgment"("collectionId", "queryId", sha256(decode(replace("documentId", chr(92), chr(92) || chr(92)), 'escape')));

-- An import that is still open has changed nothing. Its next call is refused, and it can be run again.
DELETE FROM "Import";
ALTER TABLE "Import" ADD COLUMN "owner" TEXT NOT NULL, ADD COLUMN "usedAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP;
