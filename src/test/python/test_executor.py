import asyncio
import concurrent.futures
import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from conftest import until
from scheduler_farm import CallError, Executor, PoolError


def holding(name):
    """A call that says when it has started, and runs until there is a file `go`. It travels by value."""

    def hold():
        Path(name).write_text(str(os.getpid()))
        while not Path("go").exists():
            time.sleep(0.02)
        return name

    return hold


def started(name):
    until(lambda: Path(name).exists() and Path(name).read_text())
    return Path("/proc", Path(name).read_text())


def private_folders():
    return list(Path().glob("scheduler-calls-*"))


@pytest.fixture
def farm():
    with Executor(workers=2) as executor:
        yield executor
        Path("go").touch()
    assert private_folders() == []


def test_lambdas_and_closures_return_their_values_in_order(farm):
    offset = 10

    assert list(farm.map(lambda a, b: a * b + offset, range(5), range(5, 99))) == [10, 16, 24, 34, 46]
    assert farm.submit(dict, fn=1).result() == {"fn": 1}


def test_a_chunk_is_one_job(farm):
    jobs = list(farm.map(lambda _: os.environ["SCHEDULER_JOB"], range(7), chunksize=3))

    assert jobs == ["1", "1", "1", "2", "2", "2", "3"]
    with pytest.raises(ValueError, match="chunksize"):
        farm.map(abs, [1], chunksize=0)


def test_an_exception_comes_back_with_its_traceback(farm):
    def divide():
        return 1 / 0

    error = farm.submit(divide).exception()

    assert isinstance(error, ZeroDivisionError)
    assert "in divide" in str(error.__cause__)


def test_what_cannot_be_pickled_fails_only_its_call(farm):
    def raise_lock():
        raise ValueError(threading.Lock())

    assert isinstance(farm.submit(id, threading.Lock()).exception(), TypeError)
    assert isinstance(farm.submit(lambda: threading.Lock()).exception(), TypeError)  # noqa: PLW0108
    assert "ValueError" in str(farm.submit(raise_lock).exception())
    assert farm.submit(abs, -1).result() == 1


@pytest.mark.parametrize(
    ("call", "settings", "state"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGSEGV), {}, "failed"),
        (lambda: os._exit(0), {}, "failed"),
        (lambda: (b"x" * 300_000_000, time.sleep(100)), {"mem": "100M"}, "out-of-memory"),
        (lambda: time.sleep(100), {"timeout": "0.3s"}, "timeout"),
        (lambda: 1, {"coers": 2}, "not-started"),
    ],
)
def test_a_call_that_dies_costs_only_itself(farm, call, settings, state):
    neighbour = farm.submit(holding("a"))

    error = farm.options(**settings).submit(call).exception()
    Path("go").touch()

    assert isinstance(error, CallError)
    assert error.state == state
    assert neighbour.result() == "a"


def test_settings_stay_text(farm):
    text = 'a "b" $(touch made) -- \\'

    assert farm.options(cores=2, env=[f"A={text}"]).submit(
        lambda: (os.environ["OMP_NUM_THREADS"], os.environ["A"])
    ).result() == ("2", text)
    with pytest.raises(ValueError, match="line break"):
        farm.options(name="a\ntouch made")


def test_output_reaches_the_caller(farm, capsys):
    farm.submit(lambda: (print("é"), print("oh", file=sys.stderr))).result()

    assert tuple(capsys.readouterr()) == ("é\n", "oh\n")


def test_only_a_call_that_has_not_started_can_be_cancelled(farm):
    running = [farm.submit(holding(name)) for name in "ab"]
    waiting = farm.submit(holding("c"))
    started("a")

    assert (running[0].running(), waiting.running()) == (True, False)
    assert (running[0].cancel(), waiting.cancel()) == (False, True)
    assert concurrent.futures.wait([waiting], timeout=0).done == {waiting}
    Path("go").touch()
    assert farm.submit(abs, 1).result() == 1
    farm.shutdown()
    assert not Path("c").exists()


def test_timeouts_only_stop_the_waiting(farm):
    with pytest.raises(concurrent.futures.TimeoutError):
        next(farm.map(lambda call: call(), [holding("a")], timeout=0.1))
    future = farm.submit(holding("b"))
    with pytest.raises(concurrent.futures.TimeoutError):
        future.result(timeout=0.1)

    Path("go").touch()
    assert future.result() == "b"


def test_shutdown_lets_running_calls_finish(farm):
    futures = [farm.submit(holding(name)) for name in "abc"]
    started("a")
    started("b")

    farm.shutdown(wait=False, cancel_futures=True)
    with pytest.raises(RuntimeError, match="after shutdown"):
        farm.submit(abs, 1)
    Path("go").touch()
    farm.shutdown()

    assert [future.cancelled() or future.result() for future in futures] == ["a", "b", True]


def test_pickles_are_private_and_do_not_pile_up(farm):
    list(farm.map(abs, range(20)))

    (folder,) = private_folders()
    assert folder.stat().st_mode & 0o077 == 0
    assert {path.name for path in folder.iterdir()} == {"jobs.txt", "jobs.txt.run"}


def test_a_pool_that_ends_fails_its_calls(farm):
    future = farm.submit(holding("a"))
    started("a")

    subprocess.run(["scheduler", "cancel", private_folders()[0] / "jobs.txt"], check=True)

    assert isinstance(future.exception(), PoolError)
    with pytest.raises(PoolError):
        farm.submit(abs, 1)


def test_a_result_survives_the_end_of_the_pool(monkeypatch):
    """A stand-in for the stream answers in the order of the lines, as the real one does for held-back results."""
    real = shutil.which("scheduler")
    Path("scheduler").write_text(f"""#!/bin/bash
[[ $1 == add ]] || exec {real} "$@"
read -r _ && read -r line && eval "${{line#*--}}"
echo '{{"index":0,"state":"interrupted","reason":"over","stdout":null,"stderr":null}}'
echo '{{"index":1,"state":"succeeded","reason":null,"stdout":null,"stderr":null}}'
read -r _
""")
    Path("scheduler").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")

    with Executor() as farm:
        first, second = farm.submit(abs, -1), farm.submit(abs, -2)

    assert isinstance(first.exception(), PoolError)
    assert second.result() == 2


def test_a_batch_job_that_fails_at_its_start_is_quoted():
    with Executor(backend="local", setup="echo no such mod''ule; false") as farm:
        assert "no such module" in str(farm.submit(abs, 1).exception())


def test_calls_run_in_several_allocations():
    with Executor(backend="local", allocations=2, workers=1) as farm:
        assert list(farm.map(abs, range(-4, 0))) == [4, 3, 2, 1]


def test_an_interrupted_submit_does_not_mix_up_later_calls(farm):
    """Interrupts `submit` at each of its lines in the pool in turn."""

    def interrupt_after(lines):
        def trace(frame, event, _):
            if event == "line" and next(count) == lines:
                raise KeyboardInterrupt
            return trace if frame.f_code.co_filename.endswith(("_pool.py", "_call.py")) else None

        count = itertools.count()
        sys.settrace(trace)
        try:
            farm.submit(abs, 0)
        except KeyboardInterrupt:
            return True
        finally:
            sys.settrace(None)
        return False

    interrupted = list(itertools.takewhile(interrupt_after, itertools.count()))

    assert len(interrupted) > 10
    assert list(farm.map(abs, [-1, -2, -3], timeout=120)) == [1, 2, 3]


def test_a_child_of_a_call_keeps_its_exit_status(farm):
    def fork():
        if os.fork() == 0:
            sys.exit(7)
        return os.waitstatus_to_exitcode(os.wait()[1])

    assert farm.submit(fork).result() == 7


def test_a_cancelled_coroutine_ends_its_pool():
    async def cancelled():
        with Executor() as farm:
            farm.submit(holding("a"))
            started("a")
            raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())

    assert private_folders() == []


@pytest.mark.parametrize(("last", "is_done"), [("farm.shutdown(wait=False)", True), ("", False)])
def test_a_program_waits_for_its_calls_only_after_shutdown(last, is_done):
    script = f"""
import atexit, os, pathlib, scheduler_farm
farm = scheduler_farm.Executor()
farm.submit(os.system, "until [ -e go ]; do sleep 0.02; done; touch done")
{last}
if {is_done}: atexit.register(pathlib.Path("go").touch)
"""
    said = subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, check=True).stderr

    assert Path("done").exists() == is_done
    assert ("unfinished calls: 1" in said) != is_done
    assert private_folders() == []


@pytest.mark.parametrize("options", [{"retries": "many"}, {"backend": "local", "retries": "many"}])
def test_a_wrong_option_is_refused_at_once(options):
    with pytest.raises(PoolError, match="--retries"):
        Executor(**options)

    assert private_folders() == []


@pytest.mark.parametrize("options", ["", "backend='local'"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_end_of_the_caller_ends_the_pool(options, ending):
    script = f"""
import os, pathlib, signal, time, scheduler_farm
signal.signal(signal.SIGINT, signal.default_int_handler)
with scheduler_farm.Executor({options}) as farm:
    if os.fork() == 0:
        os.read(0, 1)
        os._exit(0)
    farm.submit(lambda: (pathlib.Path("a").write_text(str(os.getpid())), time.sleep(600)))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as caller:
        job = started("a")
        caller.send_signal(ending)

        until(lambda: not job.exists() and not private_folders())
