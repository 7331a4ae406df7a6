"""One run of a command: its input, and how a result or an error goes out."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeVar

from ontology.vocabulary import VERSION
from plans.decode import MAX_PAYLOAD_BYTES
from plans.secrets import mask
from workbench.api import Workbench
from workbench.cli.terminal import Line, write
from workbench.errors import GraphError, file_errors
from workbench.results.base import Result
from workbench.results.invisible import escape_json

R = TypeVar("R", bound=Result)


class Call:
    """One run of a command."""

    def __init__(self, name: str, as_json: bool) -> None:
        self.name, self.json = name, as_json
        self.settings: dict[str, Any] = {}
        self.exit_code = 0
        self.render_detail: Callable[[Any], Iterable[Line]] | None = None

    @cached_property
    def bench(self) -> Workbench:
        return Workbench(**self.settings)

    def source(self, file: str | None) -> Path | IO[bytes]:
        if file not in (None, "-"):
            return Path(file)
        if sys.stdin is None or (file is None and sys.stdin.isatty()):
            message = "There is no input. Give --file PATH, or pipe it in."
            raise GraphError("validation_error", message, next_action="graph mutation-template")
        return sys.stdin.buffer

    def payload(self, file: str | None) -> bytes:
        source = self.source(file)
        with (
            file_errors(source),
            source.open("rb") if isinstance(source, Path) else source as opened,
        ):
            return opened.read(MAX_PAYLOAD_BYTES + 1)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None] | None]:
        if not sys.stderr.isatty() or self.settings.get("verbose"):
            yield None
            return
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)

    def reply(self, result: R, render: Callable[[R], Iterable[Line]]) -> None:
        shortfall = result._shortfall()
        error = GraphError("degraded", shortfall) if shortfall else None
        self.exit_code = 3 if error else self.exit_code
        if self.json:
            self._envelope(result, error)
            return
        write(render(result))
        write([(f"warning: {warning}", "yellow") for warning in result.warnings])
        if error:
            write([(f"degraded: {error.message}", "red")])
        write([f"Next: {result.recommended_next_action}"] if result.recommended_next_action else [])

    def remarks(self, result: Result) -> None:
        """Print the warnings and the next step of a document, on standard error."""
        write([(f"warning: {warning}", "yellow") for warning in result.warnings], sys.stderr)
        write([f"Next: {result.recommended_next_action}"], sys.stderr)

    def document(self, result: dict[str, Any], shown: Any, next_action: str) -> None:
        """Print a result that is itself JSON. As text it stands alone, so that it can be saved."""
        if self.json:
            self._envelope(result, None, next_action)
        else:
            print_json(shown, indent=2)
            write([f"Next: {next_action}"], sys.stderr)

    def fail(self, error: GraphError) -> None:
        self.exit_code = error.exit_code
        # A usage error repeats what was typed. There a password is real even if `mask` would take
        # it for a placeholder, or miss it because a raw slash makes the URL malformed.
        error.message = re.sub(r"(://[^/\s:@]*:)\S*@", r"\1***@", mask(error.message))
        if self.json:
            self._envelope(None, error, error.next_action)
            return
        lines: list[Line] = []
        if isinstance(error.detail, Result) and self.render_detail:
            lines += self.render_detail(error.detail)
        # The detail may have listed the cause already.
        cause, _, _ = error.message.partition(" (")
        coloured = [line for line in lines if isinstance(line, tuple)]
        if any(cause in text for text, _ in coloured):
            lines.append((f"Refused ({error.code}). Nothing was changed.", "red"))
        else:
            lines.append((f"error: {error.message}", "red"))
        write([*lines, f"Next: {error.next_action}"] if error.next_action else lines, sys.stderr)

    def _envelope(
        self, result: Any, error: GraphError | None, next_action: str | None = None
    ) -> None:
        bench: Workbench | None = self.__dict__.get("bench")
        about = result if result is not None else error and error.detail
        shared = (
            {name: getattr(about, name) for name in Result.model_fields}
            if isinstance(about, Result)
            else {}
        )
        envelope = {
            "ok": error is None,
            "command": ".".join(["graph", *self.name.split()]),
            "request_id": f"req:{os.urandom(16).hex()}",
            "pot_id": bench.pot if bench else None,
            "graph_contract_version": "v2",
            "ontology_version": VERSION,
            "workspace": {"root": str(bench.root), "store": bench.store} if bench else None,
            "subgraph_versions": shared.get("subgraph_versions", {}),
            "result": _plain(result),
            "warnings": shared.get("warnings", []),
            "unsupported": [],
            "recommended_next_action": next_action or shared.get("recommended_next_action"),
        }
        if error:
            envelope["error"] = {
                "code": error.code,
                "message": error.message,
                "retryable": error.retryable,
                "detail": _plain(error.detail),
            }
        print_json(envelope)


def _plain(result: Any) -> Any:
    if isinstance(result, Result):
        return result.model_dump(exclude=set(Result.model_fields))
    return result


def print_json(value: Any, indent: int | None = None) -> None:
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    text = json.dumps(value, ensure_ascii=not is_utf8, indent=indent)
    sys.stdout.write(escape_json(text) + "\n")
