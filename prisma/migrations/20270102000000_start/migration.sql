-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateTable
CREATE TABLE "Collection" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "seq" INTEGER NOT NULL DEFAULT 0,
    "live" INTEGER NOT NULL DEFAULT 1,
    "history" INTEGER[],
    "indexArtifact" TEXT,
    "indexSeq" INTEGER NOT NULL DEFAULT 0,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Collection_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Document" (
    "collectionId" INTEGER NOT NULL,
    "id" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "body" TEXT,
    "textKeys" TEXT[],

    CONSTRAINT "Document_pkey" PRIMARY KEY ("collectionId","id")
);

-- CreateTable
CREATE TABLE "Query" (
    "collectionId" INTEGER NOT NULL,
    "id" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "split" TEXT,

    CONSTRAINT "Query_pkey" PRIMARY KEY ("collectionId","id")
);

-- CreateTable
CREATE TABLE "Judgment" (
    "collectionId" INTEGER NOT NULL,
    "queryId" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,
    "grade" INTEGER NOT NULL,

    CONSTRAINT "Judgment_pkey" PRIMARY KEY ("collectionId","queryId","documentId")
);

-- CreateTable
CREATE TABLE "Import" (
    "id" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Import_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ImportBatch" (
    "id" SERIAL NOT NULL,
    "importId" TEXT NOT NULL,
    "body" TEXT NOT NULL,

    CONSTRAINT "ImportBatch_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Release" (
    "collectionId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "spec" JSONB NOT NULL,
    "report" JSON,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Release_pkey" PRIMARY KEY ("collectionId","number")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" SERIAL NOT NULL,
    "collectionId" INTEGER NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'queued',
    "settings" JSONB NOT NULL,
    "progress" JSONB,
    "estimateMs" INTEGER,
    "message" TEXT,
    "release" INTEGER,
    "promoted" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "VectorSpace" (
    "id" SERIAL NOT NULL,
    "collectionId" INTEGER NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "encoder" JSONB NOT NULL,
    "wantedSeq" INTEGER NOT NULL DEFAULT 0,
    "embeddedSeq" INTEGER NOT NULL DEFAULT 0,
    "fieldVectors" BOOLEAN NOT NULL DEFAULT false,
    "segmentCount" INTEGER NOT NULL DEFAULT 0,
    "rowCount" INTEGER NOT NULL DEFAULT 0,
    "graph" TEXT,
    "graphRows" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,

    CONSTRAINT "VectorSpace_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "VectorSegment" (
    "spaceId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "artifact" TEXT NOT NULL,

    CONSTRAINT "VectorSegment_pkey" PRIMARY KEY ("spaceId","number")
);

-- CreateTable
CREATE TABLE "EmbeddedText" (
    "spaceId" INTEGER NOT NULL,
    "textKey" TEXT NOT NULL,

    CONSTRAINT "EmbeddedText_pkey" PRIMARY KEY ("spaceId","textKey")
);

-- CreateTable
CREATE TABLE "Installation" (
    "singleton" BOOLEAN NOT NULL DEFAULT true,
    "id" TEXT NOT NULL,

    CONSTRAINT "Installation_pkey" PRIMARY KEY ("singleton")
);

-- CreateIndex
CREATE UNIQUE INDEX "Collection_name_key" ON "Collection"("name");

-- CreateIndex
CREATE INDEX "Document_collectionId_seq_id_idx" ON "Document"("collectionId", "seq", "id");

-- CreateIndex
CREATE INDEX "ImportBatch_importId_idx" ON "ImportBatch"("importId");

-- CreateIndex
CREATE INDEX "Run_collectionId_idx" ON "Run"("collectionId");

-- CreateIndex
CREATE UNIQUE INDEX "VectorSpace_collectionId_fingerprint_key" ON "VectorSpace"("collectionId", "fingerprint");

-- AddForeignKey
ALTER TABLE "Document" ADD CONSTRAINT "Document_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Query" ADD CONSTRAINT "Query_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Judgment" ADD CONSTRAINT "Judgment_collectionId_queryId_fkey" FOREIGN KEY ("collectionId", "queryId") REFERENCES "Query"("collectionId", "id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ImportBatch" ADD CONSTRAINT "ImportBatch_importId_fkey" FOREIGN KEY ("importId") REFERENCES "Import"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Release" ADD CONSTRAINT "Release_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "VectorSpace" ADD CONSTRAINT "VectorSpace_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "VectorSegment" ADD CONSTRAINT "VectorSegment_spaceId_fkey" FOREIGN KEY ("spaceId") REFERENCES "VectorSpace"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "EmbeddedText" ADD CONSTRAINT "EmbeddedText_spaceId_fkey" FOREIGN KEY ("spaceId") REFERENCES "VectorSpace"("id") ON DELETE CASCADE ON UPDATE CASCADE;
