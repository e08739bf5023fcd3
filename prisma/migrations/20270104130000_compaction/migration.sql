ALTER TABLE "Collection" ADD COLUMN "purgedSeq" INTEGER NOT NULL DEFAULT 0;

ALTER TABLE "VectorSpace" ADD COLUMN "checkedSeq" INTEGER NOT NULL DEFAULT 0,
  ADD COLUMN "checkAfter" TIMESTAMP(3);

ALTER TABLE "VectorSegment" ADD COLUMN "rows" INTEGER;

ALTER TABLE "EmbeddedText" ADD COLUMN "rows" INTEGER NOT NULL DEFAULT 1;

CREATE INDEX "Document_tombstones" ON "Document" ("collectionId", "seq") WHERE "body" IS NULL;
