"""Installing and removing. All is worked out before anything is written."""

import json
import re
from pathlib import Path
from typing import Any

from plans.model import Json
from workbench.errors import GraphError
from workbench.results.setup import Setup, SetupFile
from workbench.setup import files, skill
from workbench.setup.agents import AGENTS, NAME, Agent
from workbench.setup.files import TextFile, refusal

_EDITED, _FOREIGN = "it was edited", "setup did not write it"


def set_up(root: Path, name: str, remove: bool, dry_run: bool) -> Setup:
    job = _Job(root, AGENTS[name])
    listed = job.remove() if remove else job.install()
    status = ("removed" if remove else "installed") if job.changes else "no_op"
    if dry_run:
        status = "dry_run"
    else:
        files.apply(job.changes, root, job.folders)
        listed = [file.model_copy(update={"text": None}) for file in listed]
        if remove and any(file.reason == _EDITED for file in listed):
            status = "incomplete"
    result = Setup(agent=name, status=status, files=listed)
    if not remove and job.config.encoding != "utf-8":
        result.warnings.append(f"{job.config.name} is not UTF-8, so the agent may fail to read it.")
    return result


class _Job:
    def __init__(self, root: Path, agent: Agent) -> None:
        self.root, self.agent = root, agent
        self.skill, self.config = TextFile(root, agent.skill), TextFile(root, agent.config)
        self.entry, self.rest = _split(agent, self.config.text or "")
        self.stamp, self.is_intact = skill.stamp_of(self.skill.text or "")
        self.configs = dict(self.stamp.configs) if self.stamp else {}
        self.folders = list(self.stamp.folders) if self.stamp else []
        self.changes: dict[TextFile, str | None] = {}

    def install(self) -> list[SetupFile]:
        if self.skill.text is not None and self.stamp is None:
            raise refusal(f"{self.skill.name} is a skill of your own. Rename or delete it first.")
        if self.entry is not None and not _runs_graph(self.entry):
            raise refusal(f"{self.config.name} has another server named {NAME}. Rename it first.")
        for file in (self.skill, self.config):
            self.folders += files.empty_folders(file, self.root)
        if self.entry is None or self.stamp is None:
            self.configs.pop(self.config.name, None)
            if self.config.text is not None:
                self.configs[self.config.name] = skill.fingerprint(self.config.text)
        return [self._add_skill(), self._add_server()]

    def remove(self) -> list[SetupFile]:
        server = self._remove_server()  # first, since the skill holds the stamp
        return [self._remove_skill(), server]

    def _add_skill(self) -> SetupFile:
        file = self.skill
        text = skill.stamped(self.configs, self.folders).replace("\n", file.newline)
        if file.text is not None and not self.is_intact:
            return self._report(file, "kept", reason=_EDITED)
        if file.text == text:
            return self._report(file, "unchanged")
        self.changes[file] = text
        return self._report(file, "added" if file.text is None else "updated", skill.template())

    def _add_server(self) -> SetupFile:
        file, agent = self.config, self.agent
        if self.entry == agent.entry:
            return self._report(file, "unchanged")
        if self.entry is not None:
            return self._report(file, "kept", reason=_EDITED)
        text = agent.format.added(file.text or "", agent.entry, file.newline)
        if not self._holds(text, agent.entry):
            entry = " ".join(agent.format.render(agent.entry).split())
            raise refusal(f"The layout of {file.name} takes no new entry. Add it by hand: {entry}.")
        self.changes[file] = text
        return self._report(file, "added", agent.format.render(agent.entry))

    def _remove_skill(self) -> SetupFile:
        file = self.skill
        if file.text is None:
            return self._report(file, "absent")
        if not self.is_intact:
            return self._report(file, "kept", reason=_EDITED if self.stamp else _FOREIGN)
        if other := self._other_user():
            return self._report(file, "kept", reason=f"{other} uses the same file")
        self.changes[file] = None
        return self._report(file, "removed")

    def _remove_server(self) -> SetupFile:
        file, before = self.config, self.configs.get(self.config.name)
        if file.text is None or self.entry is None:
            return self._report(file, "absent")
        if skill.fingerprint(file.text) == before or not _runs_graph(self.entry):
            return self._report(file, "kept", reason=_FOREIGN)
        if self.entry != self.agent.entry:
            return self._report(file, "kept", reason=_EDITED)
        earlier = self.agent.format.removed(file.text, file.newline)
        if not (texts := [text for text in earlier if self._holds(text, None)]):
            return self._report(file, "kept", reason=_EDITED)
        # An empty table or file goes too, unless it was there before.
        text = next((text for text in texts if skill.fingerprint(text) == before), texts[-1])
        self.changes[file] = text if text.strip() or skill.fingerprint(text) == before else None
        return self._report(file, "removed")

    def _holds(self, text: str, entry: Json | None) -> bool:
        """Whether an edited config has this entry, and all else that it had."""
        try:
            return _split(self.agent, text) == (entry, self.rest)
        except GraphError:
            return False

    def _other_user(self) -> str | None:
        """Return another agent that uses the same skill. Projects often link their folders."""
        for name, other in AGENTS.items():
            if other is not self.agent and (self.root / other.skill).resolve() == self.skill.path:
                config = TextFile(self.root, other.config)
                entry, _ = _split(other, config.text or "")
                if entry is not None:
                    return name
        return None

    def _report(
        self, file: TextFile, action: str, text: str | None = None, reason: str | None = None
    ) -> SetupFile:
        holds = "skill" if file is self.skill else "server"
        return SetupFile(path=file.name, holds=holds, action=action, text=text, reason=reason)


def _split(agent: Agent, text: str) -> tuple[Any, Json]:
    """Return the entry under the server's name, and everything else."""
    table = agent.format.table
    try:
        settings = agent.format.parse(text)
    except (ValueError, RecursionError) as error:
        raise refusal(f"{agent.config} cannot be parsed: {error}.") from None
    if not isinstance(settings, dict) or not isinstance(settings.setdefault(table, {}), dict):
        raise refusal(f"{agent.config} must hold `{table}` as a table of servers by name.")
    return settings[table].pop(NAME, None), settings


def _runs_graph(entry: Any) -> bool:
    """Whether an entry starts our server, also by a path or a launcher such as `uv run`."""
    if not isinstance(entry, dict):
        return False
    words = json.dumps([entry.get("command"), entry.get("args")], default=str)
    return bool(re.search(r'(?<![\w-])(graph(\.exe)?|workbench)[", \[]+mcp(?![\w-])', words))
