"""Runs Python calls as jobs of the Scheduler task farm; see docs/python.md."""

from ._call import CallError
from ._executor import Executor
from ._pool import PoolError

__all__ = ["CallError", "Executor", "PoolError"]
