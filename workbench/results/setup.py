from typing import Literal

from workbench.results.base import Model, Result


class SetupFile(Model):
    path: str
    holds: Literal["skill", "reference", "server", "hooks"]
    action: Literal["added", "updated", "removed", "unchanged", "absent", "kept"]
    text: str | None = None  # in a dry run, what would be written
    reason: str | None = None  # why it was kept


class Setup(Result):
    agent: str
    status: Literal["installed", "removed", "incomplete", "no_op", "dry_run"]
    files: list[SetupFile]

    def _shortfall(self) -> str | None:
        if self.status != "incomplete":
            return None
        kept = " and ".join(dict.fromkeys(one.path for one in self.files if one.action == "kept"))
        return f"Your edits in {kept} were kept. Delete that part by hand if it should go."
