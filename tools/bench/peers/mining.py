"""sentence-transformers' mining. As in Tandem, the corpus is embedded already and the queries are not."""
import numpy
from datasets import Dataset
from job import finish, job, timed
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import mine_hard_negatives

model = SentenceTransformer(job["model"], device="cpu")
model.max_seq_length = job["maxTokens"]
vectors = numpy.fromfile(job["vectors"], numpy.float32).reshape(len(job["texts"]), -1)
rows = {text: row for row, text in enumerate(job["texts"])}
model.encode_document = lambda texts, **_: vectors[[rows[text] for text in texts]]
model.encode_query(job["queries"][:32])
pairs = Dataset.from_dict({"query": job["queries"], "answer": job["answers"]})
options = {"num_negatives": 3, "range_max": 100, "output_format": "n-tuple", "verbose": False}
seconds, mined = timed(lambda: mine_hard_negatives(pairs, model, corpus=job["texts"], **options))
finish({"seconds": seconds, "pairs": len(mined)})
