"""The best 100 by BM25 on one thread, from the text of each query. bm25s gets them all in one call, its fastest way."""
import re

import bm25s
import Stemmer
import tantivy
from job import finish, job, timed

ids, texts = job["ids"], job["texts"]


def with_bm25s():
    tokenizer = bm25s.tokenization.Tokenizer(stopwords="en", stemmer=Stemmer.Stemmer("english"))
    index = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
    index.index(tokenizer.tokenize(texts, return_as="tuple", show_progress=False), show_progress=False)

    def search(queries):
        tokens = tokenizer.tokenize(queries, update_vocab=False, show_progress=False)
        return index.retrieve(tokens, k=100, n_threads=1, show_progress=False).documents

    return search, lambda row: ids[row]


def with_tantivy():
    words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    analyzer = words.filter(tantivy.Filter.stopword("english")).filter(tantivy.Filter.stemmer("english")).build()
    builder = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="english", index_option="freq")
    index = tantivy.Index(builder.add_text_field("id", stored=True, tokenizer_name="raw").build())
    index.register_tokenizer("english", analyzer)
    writer = index.writer(1_000_000_000, 1)
    for name, text in zip(ids, texts):
        writer.add_document(tantivy.Document(id=name, text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def one(query):
        parsed = index.parse_query(re.sub(r"\W", " ", query.lower()), ["text"])
        return searcher.search(parsed, 100, count=False).hits

    return lambda queries: [one(query) for query in queries], lambda hit: searcher.doc(hit[1])["id"][0]


results = {}
for name, build in {"bm25s with numba": with_bm25s, "tantivy": with_tantivy}.items():
    search, id_of = build()
    search(job["warmUp"])
    seconds, lists = timed(lambda: search(job["queries"]))
    results[name] = {"seconds": seconds, "rankings": [[id_of(hit) for hit in hits[:10]] for hits in lists]}
finish(results)
