-- AlterTable
ALTER TABLE "Collection" ADD COLUMN     "logDays" INTEGER;

-- AlterTable
ALTER TABLE "Query" ADD COLUMN     "language" TEXT,
ADD COLUMN     "tags" TEXT[];

-- AlterTable
ALTER TABLE "Judgment" ADD COLUMN     "author" TEXT,
ADD COLUMN     "reason" TEXT;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "details" JSONB NOT NULL DEFAULT '{}';

-- CreateTable
CREATE TABLE "LoggedQuery" (
    "collectionId" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "lastAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "LoggedQuery_pkey" PRIMARY KEY ("collectionId","key","documentId")
);

-- CreateTable
CREATE TABLE "ApiKey" (
    "id" SERIAL NOT NULL,
    "hash" TEXT NOT NULL,
    "kind" TEXT NOT NULL DEFAULT 'key',
    "name" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "collections" TEXT[],
    "parent" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" TIMESTAMP(3),
    "revokedAt" TIMESTAMP(3),

    CONSTRAINT "ApiKey_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "ApiKey_hash_key" ON "ApiKey"("hash");

-- AddForeignKey
ALTER TABLE "LoggedQuery" ADD CONSTRAINT "LoggedQuery_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- CreateTable
CREATE TABLE "Trainer" (
    "name" TEXT NOT NULL,
    "cores" INTEGER NOT NULL,
    "startedAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "seenAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Trainer_pkey" PRIMARY KEY ("name")
);

-- AlterTable
ALTER TABLE "VectorSpace" ADD COLUMN     "generation" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "isDamaged" BOOLEAN NOT NULL DEFAULT false;

-- A report without a gate has none of the tests that are shown. `tandem eval --release` scores its release again.
UPDATE "Release" SET "report" = NULL WHERE "report" -> 'gate' IS NULL;
