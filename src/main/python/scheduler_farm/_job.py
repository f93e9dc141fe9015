"""The program of each job: `python _job.py STEM` makes the call in STEM.call, and writes STEM.result.

It runs as a script, and imports little, since every call pays for its start.
"""

from __future__ import annotations

import contextlib
import gc
import io
import os
import pickle
import sys

# A child that the call forks comes back through this code too, and its outcome is not the call's.
_PID = os.getpid()


def open_own(path: str) -> io.BufferedReader:
    """Opens a pickle. Loading one runs code, so it must be this user's."""
    file = open(path, "rb")  # noqa: SIM115
    if os.fstat(file.fileno()).st_uid != os.geteuid():
        file.close()
        raise PermissionError(f"{path} is another user's, so it is not read; choose another folder=")
    return file


def _call(file: io.BufferedReader) -> tuple[bytes, str]:
    """Returns the pickled value, or the pickled exception and its traceback."""
    import cloudpickle

    try:
        os.chdir(pickle.load(file))
        function, args, kwargs = pickle.load(file)
        return cloudpickle.dumps(function(*args, **kwargs)), ""
    except BaseException as error:
        if os.getpid() != _PID:
            raise
        import traceback

        text = traceback.format_exc()
        with contextlib.suppress(Exception):
            return cloudpickle.dumps(error), text
        return b"", text


def _main(stem: str) -> None:
    # The caller cancels by removing the file, so exactly one of the two gets it. After a retry it is taken already.
    with contextlib.suppress(FileNotFoundError):
        os.rename(stem + ".call", stem + ".taken")
    if not os.path.exists(stem + ".taken"):
        return
    with open_own(stem + ".taken") as file:
        sys.path[:] = pickle.load(file)
        result = _call(file)
    if os.getpid() == _PID:
        with open(stem + ".result", "wb") as out:
            pickle.dump(result, out)


if __name__ == "__main__":
    _main(sys.argv[1])
    # Collecting the modules' cycles at the exit would take a sixth as long as starting Python with NumPy.
    gc.freeze()
