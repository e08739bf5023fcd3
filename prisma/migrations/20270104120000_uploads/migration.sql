-- CreateTable
CREATE TABLE "Upload" (
    "keyHash" TEXT NOT NULL,
    "artifact" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Upload_pkey" PRIMARY KEY ("keyHash","artifact")
);
