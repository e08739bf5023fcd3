-- The row upgrade of this name moves the saved inverted indexes from here to "Index".
CREATE TEMP TABLE "FormerCollection" ON COMMIT DROP AS SELECT "id", "indexArtifact", "indexSeq" FROM "Collection";

ALTER TABLE "Collection" DROP COLUMN "indexArtifact", DROP COLUMN "indexSeq";

ALTER TABLE "Run" ADD COLUMN "kind" TEXT NOT NULL DEFAULT 'tune', ADD COLUMN "plan" JSONB;

ALTER TABLE "VectorSpace" ADD COLUMN "fields" TEXT[], ADD COLUMN "firstKey" INTEGER NOT NULL DEFAULT 0;
DROP INDEX "VectorSpace_collectionId_fingerprint_key";
CREATE UNIQUE INDEX "VectorSpace_collectionId_fingerprint_firstKey_key" ON "VectorSpace"("collectionId", "fingerprint", "firstKey");

CREATE TABLE "Index" (
    "id" SERIAL NOT NULL,
    "collectionId" INTEGER NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "fields" TEXT[],
    "firstKey" INTEGER,
    "artifact" TEXT,
    "savedSeq" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Index_pkey" PRIMARY KEY ("id")
);
CREATE UNIQUE INDEX "Index_collectionId_fingerprint_key" ON "Index"("collectionId", "fingerprint");
ALTER TABLE "Index" ADD CONSTRAINT "Index_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;
