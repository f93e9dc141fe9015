"""The processes behind an executor: a run with `--stay`, and the `add --stream` that feeds it."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, Callable, TypeVar

from ._call import Answer, Call

T = TypeVar("T")

# It ends the run on a line from the caller, or when the caller dies in any way and the pipe closes.
# A batch system sends TERM to all processes of an allocation, and the keeper has to outlive the caller.
_KEEPER = 'trap "" TERM; read -r _; "$0" cancel "$1/jobs.txt"; rm -rf -- "$1"'
_RUN_OPTIONS = ["--commands", "--stay", "--quiet", "--pack-logs", "--stderr=file"]


class PoolError(BrokenExecutor):
    """The pool could not start, or has ended before a call did, as at its walltime."""


class Pool:
    def __init__(self, options: list[str], *, submits: bool, parent: str | os.PathLike[str]) -> None:
        scheduler = shutil.which("scheduler")
        if scheduler is None:
            raise PoolError("`scheduler` is not on PATH; add the bin folder of its distribution")
        self._folder = Path(tempfile.mkdtemp(prefix="scheduler-calls-", dir=parent)).absolute()
        self._jobs = self._folder / "jobs.txt"
        self._jobs.touch(mode=0o600)
        self._names = itertools.count()
        self._indexes = itertools.count()
        self._calls: dict[int, Call[Any]] = {}
        self._lock = threading.Lock()
        self._is_shut_down = False
        self._why_broken = ""
        self._owner = os.getpid()
        # Answers are matched to calls by counting lines, so a thread that Ctrl-C can't interrupt writes them.
        self._writer = ThreadPoolExecutor(1, "scheduler_farm")
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        self._run: subprocess.Popen[bytes] | None = None
        self._keeper = self._start(["/bin/sh", "-c", _KEEPER, scheduler, str(self._folder)], stdin=subprocess.PIPE)
        # A child that the caller forks must not keep the pool alive.
        os.register_at_fork(after_in_child=_pipe(self._keeper.stdin).close)
        try:
            if submits:
                self._submit([scheduler, "submit", str(self._jobs), *_RUN_OPTIONS, *options])
            else:
                self._launch([scheduler, str(self._jobs), *_RUN_OPTIONS, *options])
            self._stream = subprocess.Popen(
                [scheduler, "add", str(self._jobs), "--stream"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
        except BaseException:
            self.stop()
            raise
        os.register_at_fork(after_in_child=_pipe(self._stream.stdin).close)
        self._reader = threading.Thread(target=self._read_answers, name="scheduler_farm", daemon=True)
        self._reader.start()
        atexit.register(self._at_exit)

    def add(
        self, settings: str, function: Callable[..., T], args: tuple[object, ...], kwargs: dict[str, object]
    ) -> Call[T]:
        self._require_open()
        call: Call[T] = Call(self._folder / str(next(self._names)))
        try:
            call.write(function, args, kwargs)
        except Exception as unpicklable:  # noqa: BLE001
            call.fail(unpicklable)
            return call
        self._writer.submit(self._send, call, os.fsencode(f"{settings} -- {call.command()}\n")).result()
        return call

    def shut_down(self, *, wait: bool, cancel: bool) -> None:
        """The pool ends once every call is done."""
        with self._lock:
            self._is_shut_down = True
            calls = list(self._calls.values())
        for call in calls:
            if cancel:
                call.cancel()
            call.add_done_callback(lambda _: self._end_if_done())
        self._end_if_done()
        if wait:
            try:
                self._reader.join()
            except KeyboardInterrupt:
                self.stop()
                raise

    def stop(self) -> None:
        """Ends the run and whatever still runs in it, and removes the folder."""
        if os.getpid() == self._owner:
            atexit.unregister(self._at_exit)
            self._tell_keeper()
            self._keeper.wait()
            if self._run is not None:
                self._run.wait()

    def _at_exit(self) -> None:
        """The standard library lets the calls finish after `shutdown(wait=False)`. Any other exit ends them."""
        if os.getpid() != self._owner:
            return
        if self._is_shut_down and not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
            self.shut_down(wait=True, cancel=False)
        with self._lock:
            left = sum(not call.done() for call in self._calls.values())
        if left:
            print(f"scheduler_farm: the program ends, and so do its unfinished calls: {left}", file=sys.stderr)
        self.stop()

    def _send(self, call: Call[Any], line: bytes) -> None:
        with self._lock:
            self._require_open()
            self._calls[next(self._indexes)] = call
            # Where the stream has died, the reader fails this call with the others.
            with contextlib.suppress(BrokenPipeError):
                os.write(_pipe(self._stream.stdin).fileno(), line)

    def _start(self, words: list[str], stdin: int, keeps_alive: tuple[int, ...] = ()) -> subprocess.Popen[bytes]:
        # In a session of its own it is out of reach of Ctrl-C, which a notebook uses to stop only one cell.
        return subprocess.Popen(
            words,
            stdin=stdin,
            stdout=self._messages,
            stderr=self._messages,
            start_new_session=True,
            pass_fds=keeps_alive,
        )

    def _submit(self, words: list[str]) -> None:
        # The keeper must not cancel before there is a batch job to cancel, so this process holds its pipe open too.
        submit = self._start(words, subprocess.DEVNULL, (_pipe(self._keeper.stdin).fileno(),))
        try:
            submit.wait()
        finally:
            status = submit.wait()
        if status != 0:
            raise PoolError(self._said())

    def _launch(self, words: list[str]) -> None:
        self._run = self._start(words, subprocess.DEVNULL)
        while not any(self._folder.glob("jobs.txt.run/journal-*")):
            if self._run.poll() is not None:
                raise PoolError(self._said())
            time.sleep(0.01)

    def _require_open(self) -> None:
        if self._is_shut_down:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if self._why_broken:
            raise PoolError(self._why_broken)

    def _read_answers(self) -> None:
        try:
            for line in _pipe(self._stream.stdout):
                if line.endswith(b"\n"):
                    self._take(json.loads(line))
        finally:
            with self._lock, self._stream:
                self._stream.terminate()
                self._why_broken = self._why_broken or "the pool has ended"
                calls = list(self._calls.values())
                self._calls.clear()
            for call in calls:
                call.fail(PoolError(self._why_broken))
            self.stop()
            self._messages.close()

    def _take(self, answer: Answer) -> None:
        for text, out in ((answer["stdout"], sys.stdout), (answer["stderr"], sys.stderr)):
            with contextlib.suppress(OSError, ValueError):
                print(text or "", end="", file=out)
        with self._lock:
            call = self._calls[answer["index"]]
        if answer["state"] in ("pending", "interrupted"):
            self._why_broken = self._why_broken or self._why_ended(answer)
            call.fail(PoolError(self._why_broken))
        else:
            call.finish(answer)
        with self._lock:
            del self._calls[answer["index"]]
        if self._why_broken:
            self._end_if_done()

    def _why_ended(self, answer: Answer) -> str:
        """Quotes the run's last words, as its files go with the folder."""
        said = self._said()
        with contextlib.suppress(OSError):
            if outputs := list(self._folder.glob("jobs.txt.run/submission-*.out")):
                said = os.fsdecode(max(outputs).read_bytes())
        return "\n".join([f"the pool has ended before the call: {answer['reason']}", *said.splitlines()[-10:]])

    def _end_if_done(self) -> None:
        # The jobs of cancelled calls would do nothing, so they aren't waited for.
        with self._lock:
            if all(call.done() for call in reversed(self._calls.values())):
                self._stream.terminate()

    def _tell_keeper(self) -> None:
        # A line, as a child that a C library has forked may hold the pipe open.
        with contextlib.suppress(BrokenPipeError, ValueError), _pipe(self._keeper.stdin) as pipe:
            pipe.write(b"\n")

    def _said(self) -> str:
        self._messages.seek(0)
        return os.fsdecode(self._messages.read()).strip()


def _pipe(pipe: IO[bytes] | None) -> IO[bytes]:
    if pipe is None:
        raise AssertionError("the process was started without this pipe")
    return pipe
