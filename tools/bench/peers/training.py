"""sentence-transformers' training, on given batches of token ids."""
import torch
from job import finish, job, timed
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import losses

dropout = {"hidden_dropout_prob": job["dropout"], "attention_probs_dropout_prob": job["dropout"]}
model = SentenceTransformer(job["model"], device=job["device"], config_kwargs=dropout).train()
if job["cachesGradients"]:
    loss = losses.CachedMultipleNegativesRankingLoss(model, mini_batch_size=8)
else:
    loss = losses.MultipleNegativesRankingLoss(model)
optimiser = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=True)


def padded(sequences):
    width = max(map(len, sequences))
    ids = torch.tensor([ids + [0] * (width - len(ids)) for ids in sequences])
    mask = torch.tensor([[1] * len(ids) + [0] * (width - len(ids)) for ids in sequences])
    return {"input_ids": ids.to(model.device), "attention_mask": mask.to(model.device)}


def step(columns):
    with torch.autocast(job["device"], torch.bfloat16, enabled=job["bf16"]):
        value = loss([dict(column) for column in columns], None)
        value.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    return value.item()


batches = [[padded(column) for column in batch] for batch in job["batches"]]
for batch in batches[: job["warmUp"]]:
    step(batch)
rest = batches[job["warmUp"] :]
seconds, _ = timed(lambda: [step(batch) for batch in rest])
finish(sum(len(batch[0]["input_ids"]) for batch in rest) / seconds)
