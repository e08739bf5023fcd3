"""A peer reads its job from the file that it is given, and prints its result as the last line."""
import json
import sys
import time

job = json.load(open(sys.argv[1]))


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def finish(result):
    print("\n" + json.dumps(result))
