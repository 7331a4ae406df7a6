from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # A command builds the validators of only the results that it returns.
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


class Result(Model):
    """The fields that every result has. JSON output moves them to the envelope."""

    warnings: list[str] = []
    recommended_next_action: str | None = None
    subgraph_versions: dict[str, int] = {}

    def _shortfall(self) -> str | None:
        """Why this is not a full success, although the work was done."""
        return None
