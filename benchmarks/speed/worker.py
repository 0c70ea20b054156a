"""Serves one runtime: reads a request a line from stdin, answers with a line of JSON."""

import json
import sys
import time
from typing import Any

import numpy as np
import torch
from workloads import WORKLOADS, Step

ROUND_SECONDS = 0.15
SAMPLED_VALUES = 257


def sample(step: Step) -> list[float]:
    values = step().detach().float().numpy().ravel()
    return values[np.linspace(0, values.size - 1, SAMPLED_VALUES).astype(int)].tolist()


def fastest(step: Step) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < ROUND_SECONDS:
        start = time.perf_counter()
        step().detach().data_ptr()  # asking for the memory makes deferred work count
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        verb, name, options = json.loads(line)
        answer: Any
        try:
            if verb == "identify":
                answer = torch.__name__
            elif verb == "list":
                answer = {name: workload.target for name, workload in WORKLOADS.items()}
            elif verb == "build":
                step = WORKLOADS[name].build(**WORKLOADS[name].options | options)
                answer = sample(step)
            else:
                answer = fastest(step)
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"[:160]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
