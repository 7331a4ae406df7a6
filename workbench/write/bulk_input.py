"""A file of ops or batches, cut into chunks without holding it in memory."""

import io
import json
import marshal
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

from plans import decode
from plans.model import Json
from plans.normalize import slots, unquote_json
from plans.parse import Payload
from workbench.errors import file_errors
from workbench.write.json_stream import JsonStream, TooBig

_MOST_HELD_BYTES = 4 * 1024 * 1024  # of decoded chunks; more go to a temporary file
_LISTS = ("operations", "ops")
_BATCH_FIELDS = frozenset(slots(Payload))


class _Item(NamedTuple):
    document: int
    batch: int | None  # None for an op that stands alone
    header: Json
    op: Any


class InputChunk(NamedTuple):
    document: int  # which top-level value its first op comes from
    part: int  # of its batch, from 1
    header: Json
    ops: list[Any]


class ListedOps:
    """Ops that a caller has made, in place of a file."""

    fenced = False

    def __init__(self, ops: list[Json], chunk_size: int) -> None:
        self._parts = [ops[at : at + chunk_size] for at in range(0, len(ops), chunk_size)]
        self.chunks, self.ops = len(self._parts), len(ops)

    def __iter__(self) -> Iterator[InputChunk]:
        return (InputChunk(0, part, {}, ops) for part, ops in enumerate(self._parts, 1))


class BulkInput:
    """The chunks of a file. All are decoded into `spool` first, so broken JSON stops every write."""

    def __init__(self, file: IO[bytes], chunk_size: int, spool: IO[bytes]) -> None:
        self._file, self._chunk_size, self._spool = file, chunk_size, spool
        self._lengths: list[int] = []  # of each chunk in the spool
        self.ops = 0
        self._headers: dict[int, Json] = {}  # of batches too big to hold; one may follow its ops
        self._encoding = json.detect_encoding(file.read(4))
        self.fenced = False
        try:
            self._unfence()
            for chunk in self._decoded():
                self._keep(chunk)
        except UnicodeError:
            raise decode.undecodable(self._encoding, self._first_bad_line()) from None
        if not self._lengths:
            raise decode.unreadable("The input is empty.", "Give one op a line, or a JSON list.")
        self.chunks = len(self._lengths)

    @classmethod
    @contextmanager
    def open(cls, source: Path | IO[bytes], chunk_size: int) -> Iterator["BulkInput"]:
        with ExitStack() as stack:
            with file_errors(source if isinstance(source, Path) else "The input"):
                file = (
                    stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
                )
                if not file.seekable() or file.tell():
                    copy = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(file, copy)
                    copy.seek(0)
                    file = copy
                spool = stack.enter_context(tempfile.SpooledTemporaryFile(_MOST_HELD_BYTES))
                chunks = cls(file, chunk_size, spool)
            yield chunks

    @contextmanager
    def _text(self, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self._encoding, errors)
        try:
            yield text
        finally:
            text.detach()

    def _first_bad_line(self) -> int:
        with self._text("replace") as text:
            return next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)

    def _unfence(self) -> None:
        with self._text() as text:
            if text.read(4096).lstrip("\ufeff \t\n")[:1] in ("{", "[", ""):
                return
            text.seek(0)
            whole = text.read(decode.MAX_PAYLOAD_BYTES)
            block = None if text.read(1) else decode.unfence(whole)
        if block:
            # Blank lines stand in for the prose, so that errors give the file's line numbers.
            body, line = block
            self._file = io.BytesIO(("\n" * (line - 1) + body).encode())
            self._encoding, self.fenced = "utf-8", True

    def _keep(self, chunk: InputChunk) -> None:
        try:
            data = marshal.dumps(tuple(chunk))
        except ValueError:  # of JSON values, it refuses only those that nest thousands deep
            raise decode.broken(RecursionError()) from None
        with file_errors("The temporary copy of the input", "written"):
            self._spool.write(data)
            self._spool.flush()
        self._lengths.append(len(data))
        self.ops += len(chunk.ops)

    def __iter__(self) -> Iterator[InputChunk]:
        self._spool.seek(0)
        for length in self._lengths:
            chunk = InputChunk(*marshal.loads(self._spool.read(length)))
            yield chunk._replace(header=self._headers.get(chunk.document, chunk.header))

    def _decoded(self) -> Iterator[InputChunk]:
        for _, items in groupby(self._items(), attrgetter("batch", "header")):
            part = 0
            while chunk := list(islice(items, self._chunk_size)):
                part += 1
                yield InputChunk(
                    chunk[0].document, part, chunk[0].header, [item.op for item in chunk]
                )

    def _items(self) -> Iterator[_Item]:
        with self._text() as text:
            stream, document = JsonStream(text), 0
            while char := stream.peek():
                for _ in stream.members("[]") if char == "[" else [None]:
                    yield from self._document(stream, document)
                    document += 1
                for value in stream.objects_at_hand():
                    yield from _items_of(value, document)
                    document += 1

    def _document(self, stream: JsonStream, number: int) -> Iterator[_Item]:
        try:
            value = unquote_json(stream.value(if_small=stream.peek() == "{"))
        except TooBig:
            value, streamed = {}, False
            for _ in stream.members("{}"):
                name = stream.value()
                if not isinstance(name, str) or name in value or (streamed and name in _LISTS):
                    raise stream.fault("Expecting a new field name") from None
                stream.take(":")
                if name in _LISTS and stream.peek() == "[":
                    streamed = True
                    yield from (
                        _Item(number, number, {}, stream.value()) for _ in stream.members("[]")
                    )
                else:
                    value[name] = stream.value()
            if streamed:
                self._headers[number] = value
                return
        yield from _items_of(value, number)


def _items_of(value: Any, number: int) -> Iterator[_Item]:
    if not isinstance(value, dict) or _BATCH_FIELDS.isdisjoint(value):
        yield _Item(number, None, {}, value)
        return
    name = next((name for name in _LISTS if value.get(name) is not None), None)
    if name is None:
        header = {key: item for key, item in value.items() if key in _BATCH_FIELDS}
        op = {key: item for key, item in value.items() if key not in header}
        yield _Item(number, number if header.get("idempotency_key") else None, header, op)
        return
    ops = unquote_json(value[name])
    if not isinstance(ops, list):
        message = f"`{name}` of batch {number + 1} is not a list."
        raise decode.unreadable(message, "Put its ops in square brackets.")
    header = {key: item for key, item in value.items() if key != name}
    yield from (_Item(number, number, header, op) for op in ops)
