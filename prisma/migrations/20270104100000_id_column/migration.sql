ALTER TABLE "Collection" ADD COLUMN "idColumn" TEXT;
