"""Serves one runtime: reads a request a line from stdin, answers with a line of JSON."""

import importlib
import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from registry import WORKLOADS

ROUND_SECONDS = 0.15
SAMPLED_VALUES = 257
Step = Callable[[], Any]


def sample(step: Step) -> list[float]:
    result = step()
    values = np.ravel(result.detach().float().numpy() if hasattr(result, "detach") else result)
    return values[np.linspace(0, values.size - 1, SAMPLED_VALUES).astype(int)].tolist()


def fastest(step: Step) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < ROUND_SECONDS:
        start = time.perf_counter()
        if hasattr(result := step(), "detach"):
            result.detach().data_ptr()  # asking for the memory makes deferred work count
        del result
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    importlib.import_module(sys.argv[1])
    for line in sys.stdin:
        verb, name, options = json.loads(line)
        answer: Any
        try:
            if verb == "identify":
                answer = importlib.import_module("torch").__name__
            elif verb == "list":
                answer = {name: workload.target for name, workload in WORKLOADS.items()}
            elif verb == "build":
                step = WORKLOADS[name].build(**WORKLOADS[name].options | options)
                answer = sample(step)
            elif verb == "memory":
                fastest(step)
                unit = 1 if sys.platform == "darwin" else 1024
                answer = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
            else:
                answer = fastest(step)
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"[:160]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
