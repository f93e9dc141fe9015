"""Python calls through the farm, ProcessPoolExecutor and HyperQueue's Python API, where that is installed.

usage: python python-calls.py [SHRINK]
It needs `scheduler` on PATH, and an active virtual environment with scheduler_farm and NumPy.
Each time includes starting and ending the pool.
"""

from __future__ import annotations

import importlib.util
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Callable

from scheduler_farm import Executor

WORKERS = len(os.sched_getaffinity(0))
Work = Callable[[float], None]


def spin(seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def spin_with_numpy(seconds: float) -> None:
    import numpy  # noqa: F401

    spin(seconds)


def farm(work: Work, times: list[float], chunksize: int = 1) -> None:
    with Executor(workers=WORKERS) as executor:
        list(executor.map(work, times, chunksize=chunksize))


def farm_in_chunks(work: Work, times: list[float]) -> None:
    farm(work, times, chunksize=max(1, len(times) // (10 * WORKERS)))


def process_pool(work: Work, times: list[float]) -> None:
    with ProcessPoolExecutor(WORKERS) as executor:
        list(executor.map(work, times))


def hyperqueue(work: Work, times: list[float]) -> None:
    from hyperqueue import Job, LocalCluster
    from hyperqueue.cluster import WorkerConfig

    with LocalCluster(worker_config=WorkerConfig(cores=WORKERS)) as cluster:
        job = Job()
        for seconds in times:
            job.function(work, args=(seconds,), stdout=None, stderr=None)
        client = cluster.client()
        client.wait_for_jobs([client.submit(job)])


def race(title: str, work: Work, times: list[float], runners: list[Callable[[Work, list[float]], None]]) -> None:
    print(f"{title}, on {WORKERS} workers")
    took = []
    for runner in [process_pool, *runners, *([hyperqueue] if importlib.util.find_spec("hyperqueue") else [])]:
        start = time.perf_counter()
        runner(work, times)
        took.append(time.perf_counter() - start)
        print(f"  {runner.__name__:16}{took[-1]:8.2f} s{took[-1] / took[0]:8.2f} x process_pool", flush=True)


if __name__ == "__main__":
    shrink = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    os.environ["OMP_NUM_THREADS"] = "1"
    race(f"{2000 // shrink} calls of 1 ms", spin, [0.001] * (2000 // shrink), [farm, farm_in_chunks])
    race(f"{200 // shrink} calls of 1 s that import NumPy", spin_with_numpy, [1.0] * (200 // shrink), [farm])
    print("targets: ahead of hyperqueue in both, and within 1.10 x process_pool in the second")
