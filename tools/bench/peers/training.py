"""Times sentence-transformers' default training on the batches that tools/bench hands it. Prints pairs a second."""
import json
import sys
import time

import torch
from sentence_transformers import SentenceTransformer, losses

job = json.load(open(sys.argv[1]))
dropout = {"hidden_dropout_prob": job["dropout"], "attention_probs_dropout_prob": job["dropout"]}
model = SentenceTransformer(job["model"], device=job["device"], config_kwargs=dropout).train()
loss = losses.MultipleNegativesRankingLoss(model)
optimiser = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=True)


def padded(sequences):
    width = max(map(len, sequences))
    ids = torch.tensor([ids + [0] * (width - len(ids)) for ids in sequences])
    mask = torch.tensor([[1] * len(ids) + [0] * (width - len(ids)) for ids in sequences])
    return {"input_ids": ids.to(model.device), "attention_mask": mask.to(model.device)}


def step(columns):
    value = loss([dict(column) for column in columns], None)
    value.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    return value.item()


batches = [[padded(column) for column in batch] for batch in job["batches"]]
for batch in batches[: job["warmUp"]]:
    step(batch)
timed = batches[job["warmUp"] :]
start = time.perf_counter()
for batch in timed:
    step(batch)
print(sum(len(batch[0]["input_ids"]) for batch in timed) / (time.perf_counter() - start))
