-- An import that is still open has changed nothing. Its next call is refused, and it can be run again.
DELETE FROM "Import";

ALTER TABLE "ImportBatch" ADD COLUMN "documents" TEXT NOT NULL;

-- A batch is read once and deleted, so compressing it would only slow the import.
ALTER TABLE "ImportBatch" ALTER COLUMN "documents" SET STORAGE EXTERNAL;
