"""Writes what sentence-transformers, PyTorch and difflib compute, for the tests to compare with. Run by fixtures.ts."""
import difflib
import json
import random
import sys

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import losses

job = json.loads(sys.argv[1])
folders = job["folders"]
reranker = folders.pop("cross-encoder/ms-marco-MiniLM-L6-v2")


def write(path, value):
    with open(path, "w") as file:
        json.dump(value, file, ensure_ascii=False, separators=(",", ":"))
        file.write("\n")


texts = [
    "the roof vent is stuck",
    "  Café NAÏVE résumé: ERR-4012, §3.2.1(b) 🌱 ",
    "温室の屋根が開きません። Теплица перегрелась. หลังคาเปิดไม่ได้",
    " ".join(f"water the bed number {i} about noon," for i in range(90)),
]
vectors = {}
for name, folder in folders.items():
    prompts = {"query": "query: ", "document": "passage: "} if "e5" in name else None
    model = SentenceTransformer(folder, device="cpu", prompts=prompts)
    vectors[name] = {
        "queries": model.encode_query(texts[:2], normalize_embeddings=True).astype(float).round(5).tolist(),
        "documents": model.encode_document(texts, normalize_embeddings=True).astype(float).round(5).tolist(),
    }
logits = CrossEncoder(reranker, device="cpu").predict([("why will the roof not open", text) for text in texts], activation_fn=torch.nn.Identity())
rerank = {"query": "why will the roof not open", "logits": logits.astype(float).round(5).tolist()}
write("libs/dense/test/fixtures/sentence-transformers.json", {"texts": texts, "tiny": job["tiny"], "vectors": vectors, "rerank": rerank})

corpus = [json.loads(line)["text"] for line in open("examples/sample/corpus.jsonl")]
queries = [json.loads(line)["text"] for line in open("examples/sample/queries.jsonl")]
columns = [queries[0:30:6], corpus[0:5], corpus[20:25]]


def summary(name, gradient):
    """The norm, and a projection that any misplaced value would change. Tandem renumbers the token table's rows."""
    matrix = gradient.double().reshape(-1, gradient.shape[-1])
    rows = torch.arange(len(matrix)).double() * ("word_embeddings" not in name)
    return [matrix.norm().item(), (rows.cos() @ matrix @ (torch.arange(matrix.shape[1]).double() + 1).sin()).item()]


def symmetric(model):
    def loss(features, _):
        query, *documents = [model(feature)["sentence_embedding"] for feature in features]
        scores = 20 * query @ torch.cat(documents).T
        labels = torch.arange(len(query))
        entropy = torch.nn.functional.cross_entropy
        return (entropy(scores, labels) + entropy(scores[:, : len(query)].T, labels)) / 2

    return loss


steps = {}
for kind, make in {"infonce": losses.MultipleNegativesRankingLoss, "symmetric": symmetric}.items():
    model = SentenceTransformer(folders["sentence-transformers/all-MiniLM-L6-v2"], device="cpu").eval()
    loss, weights = make(model), dict(model[0].auto_model.named_parameters())
    groups = [{"params": [w for w in weights.values() if (w.dim() > 1) == decays], "weight_decay": 0.01 * decays} for decays in (True, False)]
    optimiser = torch.optim.AdamW(groups, lr=2e-5)
    steps[kind] = {"losses": []}
    for _ in range(3):
        optimiser.zero_grad()
        value = loss([model.preprocess(column) for column in columns], None)
        value.backward()
        steps[kind]["losses"].append(value.item())
        steps[kind].setdefault("gradients", {name: summary(name, w.grad) for name, w in weights.items() if w.grad is not None})
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
write("libs/training/test/fixtures/pytorch.json", {"columns": columns, "steps": steps})

random.seed(1)
words = ["".join(random.choices("abcé🌱", k=random.randint(1, 9))) for _ in range(300)]
write("libs/fusion/test/fixtures/difflib.json", [[a, b, difflib.SequenceMatcher(None, a, b).ratio()] for a, b in zip(words[::2], words[1::2])])
