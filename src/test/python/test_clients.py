"""Libraries that take an executor, used as their own manuals show."""

import asyncio
import concurrent.futures
import os

import dask
import optuna
import pytest
from scheduler_farm import Executor
from scipy.optimize import differential_evolution


@pytest.fixture
def farm():
    with Executor(workers=2) as executor:
        yield executor


def test_scipy_finds_what_it_finds_alone(farm):
    def search(workers):
        options = {"updating": "deferred", "seed": 1, "maxiter": 2, "popsize": 2, "polish": False}
        return differential_evolution(lambda x: (x[0] - 1) ** 2, [(-5, 5)], workers=workers, **options)

    assert search(farm.map).fun == search(map).fun


def test_optuna_asks_and_is_told(farm):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=1))
    trials = [study.ask() for _ in range(6)]
    futures = {farm.submit(lambda x: x * x, trial.suggest_float("x", -5, 5)): trial for trial in trials}

    for future in concurrent.futures.as_completed(futures):
        study.tell(futures[future], future.result())

    assert study.best_value == min(trial.params["x"] ** 2 for trial in trials)


def test_asyncio_awaits_calls(farm):
    async def powers():
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(farm, pow, 2, n) for n in range(4)))

    assert asyncio.run(powers()) == [1, 2, 4, 8]


def test_dask_runs_its_graph_as_jobs(farm):
    parts = [dask.delayed(lambda n: n * ("SCHEDULER_JOB" in os.environ))(n) for n in range(4)]

    assert dask.delayed(sum)(parts).compute(scheduler=farm) == 6
