"""ranx's search for the best weights of a min-max sum, once numba has compiled it."""
from job import finish, job, timed
from ranx import Qrels, Run, optimize_fusion

qrels, runs = Qrels(job["qrels"]), [Run(run) for run in job["runs"]]


def search(step):
    options = {"norm": "min-max", "method": "wsum", "metric": "ndcg@10", "show_progress": False}
    return optimize_fusion(qrels, runs, step=step, return_optimization_report=True, **options)[1]


search(0.5)
seconds, report = timed(lambda: search(0.01))
finish({"seconds": seconds, "best": max(report.results), "alphas": len(report.results)})
