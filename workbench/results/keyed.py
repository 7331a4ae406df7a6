"""The base of the parts of results that programs also read as dicts."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ConfigDict, SerializerFunctionWrapHandler, model_serializer

from workbench.results.base import Model


class Keyed(Model, Mapping[str, Any]):
    """A model that is also a read-only mapping. It has exactly the keys that it was given."""

    model_config = ConfigDict(extra="allow")
    __eq__ = Mapping.__eq__

    def __getitem__(self, key: str) -> Any:
        return self._by_key()[key]

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(self._by_key())

    def __len__(self) -> int:
        return len(self._by_key())

    def _by_key(self) -> dict[str, Any]:
        fields = type(self).model_fields.items()
        given = self.model_fields_set
        own = {
            one.serialization_alias or name: getattr(self, name)
            for name, one in fields
            if name in given
        }
        return own | (self.model_extra or {})

    @model_serializer(mode="wrap")
    def _without_absent_keys(self, dump: SerializerFunctionWrapHandler) -> Any:
        absent = type(self).model_fields.keys() - self.model_fields_set
        return {key: value for key, value in dump(self).items() if key not in absent}
