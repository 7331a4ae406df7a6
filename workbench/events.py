"""Structured events on stderr. structlog is slow to import, so only `verbose` pays for it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from plans.secrets import mask
from workbench.errors import GraphError


class Events:
    def __init__(self, verbose: bool, pot: str) -> None:
        self._logger = _logger().bind(pot=pot) if verbose else None

    @contextmanager
    def step(self, name: str, **fields: Any) -> Iterator[dict[str, Any]]:
        """Time a step and log it once, however it ends. The step adds to the yielded fields."""
        started = time.perf_counter()
        try:
            yield fields
        except BaseException as error:
            fields["outcome"] = error.code if isinstance(error, GraphError) else "error"
            raise
        finally:
            if self._logger is not None:
                fields["duration_ms"] = round((time.perf_counter() - started) * 1000, 1)
                masked = {k: mask(v) if isinstance(v, str) else v for k, v in fields.items()}
                self._logger.info(name, **masked)


def _logger() -> Any:
    import structlog

    processors: list[Any] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.dev.ConsoleRenderer(repr_native_str=True)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(),
    ]
    return structlog.wrap_logger(structlog.PrintLogger(sys.stderr), processors=processors)
