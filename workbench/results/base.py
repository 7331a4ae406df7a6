from pydantic import BaseModel, ConfigDict, SkipValidation, with_config
from typing_extensions import TypedDict  # pydantic refuses that of `typing` before Python 3.12


class Model(BaseModel):
    # A command builds the validators of only the results that it returns.
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


@with_config(ConfigDict(extra="allow"))
class OpenDict(TypedDict):
    """The base of the parts of results that are plain dicts. They keep keys that are not declared."""


class Result(Model):
    """The fields that every result has. JSON output moves them to the envelope."""

    # Validation would turn a `Message` or a `Command` into a plain string.
    warnings: list[SkipValidation[str]] = []
    recommended_next_action: SkipValidation[str | None] = None
    subgraph_versions: dict[str, int] = {}

    def _shortfall(self) -> str | None:
        """Return why this is not a full success although the work was done, or None."""
        return None


class Listing(Result):
    """A result with a list that may be cut short. `total` is the length of the whole list."""

    total: int
    truncated: bool
