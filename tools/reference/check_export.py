"""Loads an exported folder in sentence-transformers, and compares its cosines with Tandem's.

    tandem search NAME "some query" --method dense --json | python check_export.py FOLDER "some query"

The collection must have been imported with --precision fp32, and its hits must fit in one chunk.
"""
import json
import sys

from sentence_transformers import SentenceTransformer

folder, query = sys.argv[1:]
hits = json.load(sys.stdin)["hits"]
model = SentenceTransformer(folder, device="cpu")
texts = [" ".join(text.strip() for text in hit["fields"].values() if text.strip()) for hit in hits]
cosines = model.encode_document(texts, normalize_embeddings=True) @ model.encode_query(query, normalize_embeddings=True)
gap = max(abs(cosine - hit["score"]) for cosine, hit in zip(cosines, hits))
print(f"Largest difference over {len(hits)} cosines: {gap:.1e}")
sys.exit(int(gap > 1e-4))
