"""Embeds texts with sentence-transformers in fp32, and with fastembed, shortest first so that it pads little."""
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from job import finish, job, timed
from sentence_transformers import SentenceTransformer

texts = job["texts"]
model = SentenceTransformer(job["model"], device="cpu")
TextEmbedding.add_custom_model(job["onnx"], PoolingType.MEAN, True, ModelSource(hf=job["onnx"]), dim=384)
fast = TextEmbedding(job["onnx"])
fast.model.tokenizer.enable_truncation(model.max_seq_length)
fast.model.tokenizer.enable_padding()
peers = {
    "sentence-transformers": lambda some: model.encode(some, batch_size=16),
    "fastembed": lambda some: list(fast.embed(some, batch_size=4)),
}
results = {}
for name, embed in peers.items():
    embed(texts[:16])
    seconds, vectors = timed(lambda: embed(texts))
    results[name] = {"seconds": seconds, "vectors": [vector.tolist() for vector in vectors]}
finish(results)
