"""One call, as a future and as the files that its job reads and writes."""

from __future__ import annotations

import os
import pickle
import shlex
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Callable, TypedDict, TypeVar

import cloudpickle

from . import _job

T = TypeVar("T")


class Answer(TypedDict):
    """What is used of a line of `scheduler add --stream`."""

    index: int
    state: str
    reason: str | None
    stdout: str | None
    stderr: str | None


class CallError(RuntimeError):
    """A call gave neither a value nor an exception: it crashed, ran out of memory or time, or could not start."""

    def __init__(self, message: str, state: str = "failed") -> None:
        super().__init__(message)
        self.state = state
        """The job's state, such as `timeout` or `out-of-memory`."""


class RemoteTraceback(Exception):  # noqa: N818
    """The cause of an exception that a call has raised, which shows where it did."""


class Call(Future[T]):
    """A call that can be cancelled until its job has taken its file."""

    def __init__(self, stem: Path) -> None:
        super().__init__()
        self._stem = stem
        self._deciding = threading.RLock()
        self._is_decided = False

    def write(self, function: Callable[..., T], args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        with self._file(".call").open("wb") as file:
            pickle.dump([os.path.abspath(folder) for folder in sys.path], file)
            pickle.dump(os.getcwd(), file)
            cloudpickle.dump((function, args, kwargs), file)

    def command(self) -> str:
        return shlex.join([sys.executable, _job.__file__, str(self._stem)])

    def cancel(self) -> bool:
        with self._deciding:
            if self._is_decided:
                return self.cancelled()
            try:
                self._file(".call").unlink()
            except FileNotFoundError:
                self._begin()
                return False
            self._is_decided = True
        super().cancel()
        # Only this wakes wait() and as_completed().
        self.set_running_or_notify_cancel()
        return True

    def running(self) -> bool:
        if not self._is_decided and not self._file(".call").exists():
            self._begin()
        return super().running()

    def finish(self, answer: Answer) -> None:
        """Takes the outcome from the job that has ended."""
        try:
            if answer["state"] != "succeeded":
                lines = (answer["stderr"] or "").splitlines()[-10:]
                message = "\n".join([f"the call's job ended as {answer['state']}: {answer['reason']}", *lines])
                raise CallError(message, answer["state"])
            value = self._load()
        except BaseException as error:  # noqa: BLE001
            self.fail(error)
        else:
            self._remove_files()
            self._begin()
            self.set_result(value)

    def fail(self, error: BaseException) -> None:
        self._begin()
        self._remove_files()
        if super().running():
            self.set_exception(error)

    def _load(self) -> T:
        try:
            with _job.open_own(str(self._file(".result"))) as file:
                pickled, traceback = pickle.load(file)
        except FileNotFoundError:
            raise CallError("the call ended its process with status 0, and gave no value") from None
        if not traceback:
            value: T = pickle.loads(pickled)
            return value
        try:
            error = pickle.loads(pickled)
        except Exception:  # noqa: BLE001
            error = CallError(f"the call raised what can't be pickled: {traceback.splitlines()[-1]}")
        raise error from RemoteTraceback("\n" + traceback)

    def _begin(self) -> None:
        with self._deciding:
            if not self._is_decided:
                self._is_decided = True
                self.set_running_or_notify_cancel()

    def _remove_files(self) -> None:
        for suffix in (".call", ".taken", ".result"):
            self._file(suffix).unlink(missing_ok=True)

    def _file(self, suffix: str) -> Path:
        return self._stem.with_suffix(suffix)
