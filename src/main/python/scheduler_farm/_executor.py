"""The standard interface of `concurrent.futures`, over a pool."""

from __future__ import annotations

import concurrent.futures
import copy
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from types import TracebackType
from typing import TYPE_CHECKING, Any, Callable, Literal, TypeVar, Union

from ._pool import Pool

if TYPE_CHECKING:
    from typing_extensions import ParamSpec, Self

    P = ParamSpec("P")

T = TypeVar("T")
Single = Union[str, int, float, timedelta, "os.PathLike[str]"]
Value = Union[Single, Sequence[Single], None]

_OF_BATCH_JOB = {"backend", "nodes", "queue", "account", "job_name", "batch_option", "setup", "chain", "allocations"}
_OF_THE_POOL = {"commands", "stay", "pack_logs", "stderr", "run_dir", "wait", "dry_run", "help", "version"}
_LIKELY_WORKERS_OF_A_NODE = 128


class Executor(concurrent.futures.Executor):
    """Runs each call as a job of one pool: on this host, in the allocation around it, or in a batch job of its own.

    Further keywords are the command line's options, such as `backend="slurm"`, `nodes=2` or `mem="4G"`.

    Args:
        workers: How many calls run at once in each allocation. The default is one for each CPU.
        folder: Where the private folder for pickles is made. All hosts must see it.
    """

    def __init__(self, workers: int | None = None, *, folder: str | os.PathLike[str] = ".", **options: Value) -> None:
        given = {key: value for key, value in options.items() if value is not None and value is not False}
        for key in given.keys() & _OF_THE_POOL:
            raise TypeError(f"{key}= is not an option of an Executor, which sets that itself; leave it out")
        if workers is not None and workers < 1:
            raise ValueError("workers must be greater than 0")
        submits = not _OF_BATCH_JOB.isdisjoint(given)
        if submits and "batch_option" not in given:
            given.setdefault("nodes", 1)
        words = [] if workers is None else [f"-j={workers}"]
        for key, value in given.items():
            option = "--" + key.replace("_", "-")
            words += [option] if value is True else [f"{option}={text}" for text in _texts(value)]

        self._pool = Pool(words, submits=submits, parent=folder)
        self._settings: dict[str, Value] = {}
        # Dask hands an executor no more tasks at once than this.
        nodes, allocations = (int(_texts(given.get(key, 1))[0]) for key in ("nodes", "allocations"))
        self._max_workers = (workers or _LIKELY_WORKERS_OF_A_NODE * nodes) * allocations

    def options(self, **settings: Value) -> Self:
        """An executor on the same pool whose calls have these settings, such as `cores=4` or `timeout="10m"`."""
        view = copy.copy(self)
        view._settings = {**self._settings, **settings}
        if any(not text.isprintable() for value in settings.values() for text in _texts(value)):
            raise ValueError("a setting can't hold a line break or control character")
        return view

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> concurrent.futures.Future[T]:
        words = [f"{key}={text}" for key, value in self._settings.items() for text in _texts(value)]
        settings = " ".join('"' + word.replace('"', '""') + '"' for word in words)
        return self._pool.add(settings, fn, args, kwargs)

    def map(
        self,
        fn: Callable[..., T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        **others: Any,
    ) -> Iterator[T]:
        """As the standard `map`. Each chunk of calls is one job, and so shares the start of one Python."""
        if chunksize < 1:
            raise ValueError("chunksize must be >= 1.")
        rows = zip(*iterables)
        chunks = iter(lambda: list(itertools.islice(rows, chunksize)), [])
        # A lambda travels by value, so the jobs need not import this package.
        results = super().map(
            functools.partial(lambda function, chunk: [function(*row) for row in chunk], fn),
            chunks,
            timeout=timeout,
            **others,
        )
        return (value for values in results for value in values)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shut_down(wait=wait, cancel=cancel_futures)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> Literal[False]:
        # Besides Ctrl-C and `sys.exit`, this is true of asyncio's cancellation, which Ctrl-C turns into.
        if error is not None and not isinstance(error, (Exception, GeneratorExit)):
            self._pool.stop()
        self.shutdown()
        return False


def _texts(value: Value) -> list[str]:
    if value is None:
        return []
    if isinstance(value, timedelta):
        return [f"{value.total_seconds():.3f}s"]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [text for each in value for text in _texts(each)]
    return [os.fspath(value) if isinstance(value, os.PathLike) else str(value)]
