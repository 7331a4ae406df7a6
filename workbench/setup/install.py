"""Installing and removing. All is worked out before anything is written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from os.path import lexists, realpath
from pathlib import Path
from typing import NamedTuple

from plans.model import Json
from workbench.errors import GraphError, bad
from workbench.hook.clients import CLIENTS
from workbench.results.setup import Setup, SetupFile
from workbench.setup import entries, files, skill
from workbench.setup.agents import AGENTS, NAME, Agent
from workbench.setup.config import Config
from workbench.setup.entries import Entry
from workbench.setup.files import TextFile, refusal
from workbench.setup.syntax import Syntax

_EDITED, _FOREIGN = "it was edited", "setup did not write it"


class _Part(NamedTuple):
    """The server or the hooks, with the config that holds them."""

    holds: str
    config: Config
    syntax: Syntax
    entries: Sequence[Entry]
    header: Json


def set_up(root: Path, name: str, remove: bool, dry_run: bool, hooks: bool = False) -> Setup:
    if hooks and not remove and name not in CLIENTS:
        raise bad(
            f"`graph hook` does not work with {AGENTS[name].title}, so leave out --hooks."
            f" It works with --agent {', '.join(CLIENTS)}."
        )
    job = _Job(root, name)
    listed = job.remove() if remove else job.install(hooks)
    changes = job.changes()
    status = ("removed" if remove else "installed") if changes else "no_op"
    if dry_run:
        status = "dry_run"
    else:
        files.apply(changes, root, job.folders)
        listed = [file.model_copy(update={"text": None}) for file in listed]
        if remove and any(file.reason == _EDITED for file in listed):
            status = "incomplete"
    return Setup(
        agent=name, status=status, files=listed, warnings=list(dict.fromkeys(job.warnings))
    )


class _Job:
    def __init__(self, root: Path, name: str) -> None:
        self.root, self.name, self.agent = root, name, AGENTS[name]
        self.skill = TextFile(root, self.agent.skill)
        folder = self.agent.skill.removesuffix(skill.MAIN)
        self.references = {name: TextFile(root, folder + name) for name in skill.REFERENCES}
        self.texts: dict[TextFile, str | None] = {}  # what the skill's files are to hold
        self.stamp, _ = skill.stamp_of(self.skill.text or "")
        self.fingerprints = dict(self.stamp.configs) if self.stamp else {}
        self.folders = list(self.stamp.folders) if self.stamp else []
        self.configs: dict[Path, Config] = {}  # the server and the hooks may share one
        self.warnings: list[str] = []

    def install(self, hooks: bool) -> list[SetupFile]:
        if self.skill.text is not None and self.stamp is None:
            raise refusal(f"{self.skill.name} is a skill of your own. Rename or delete it first.")
        parts = [self._server(), self._hooks()] if hooks else [self._server()]
        for file in (self.skill, *self.references.values()):
            self.folders += files.empty_folders(file, self.root)
        for part in parts:
            self._prepare(part)
        for config in self.configs.values():
            self._remember(config, [part for part in parts if part.config is config])
        listed = [self._add(part) for part in parts]
        stamped = skill.stamped(skill.MAIN, self.fingerprints, self.folders)
        listed.insert(0, self._add_text(self.skill, "skill", skill.MAIN, stamped))
        for name, file in self.references.items():
            listed.append(self._add_text(file, "reference", name, skill.stamped(name, {}, [])))
        return listed

    def remove(self) -> list[SetupFile]:
        # The last to be added goes first.
        hooks = [self._remove(self._hooks())] if self._has_hooks() else []
        server = self._remove(self._server())
        user = self._other_user_of_skill()
        main = self._remove_text(self.skill, "skill", user)
        if user and self.stamp and not _why_not_ours(self.skill):
            self._forget_configs()
        there = [file for file in self.references.values() if file.text is not None]
        return [main, server, *hooks, *(self._remove_text(one, "reference", user) for one in there)]

    def changes(self) -> dict[TextFile, str | None]:
        texts = self.texts | {config.file: config.text for config in self.configs.values()}
        return {file: text for file, text in texts.items() if text != file.text}

    def _config(self, name: str) -> Config:
        file = TextFile(self.root, name)
        return self.configs.setdefault(file.path, Config(file, self.fingerprints.get(name)))

    def _server(self) -> _Part:
        config = self._config(_config_name(self.root, self.agent))
        return _Part("server", config, self.agent.syntax, [entries.server_of(self.agent)], {})

    def _hooks(self) -> _Part:
        config, header = (
            self._config(CLIENTS[self.name].hooks_file),
            entries.hooks_header(self.name),
        )
        return _Part("hooks", config, self.agent.hooks_syntax, entries.hooks_of(self.name), header)

    def _has_hooks(self) -> bool:
        """Whether the file of hooks runs ours. If not, no fault in that file concerns setup."""
        if self.name not in CLIENTS:
            return False
        try:
            text = TextFile(self.root, CLIENTS[self.name].hooks_file).text
        except GraphError:
            return False
        return bool(entries.HOOK_COMMAND.search(text or ""))

    def _prepare(self, part: _Part) -> None:
        """Refuse a config that cannot take a part, or that the client would not read."""
        file = part.config.file
        if any(part.config.find(entry).state == "foreign" for entry in part.entries):
            raise refusal(f"{file.name} has another server named {NAME}. Rename it first.")
        self.warnings += part.syntax.check(file, self.agent.title)
        self.folders += files.empty_folders(file, self.root)

    def _remember(self, config: Config, parts: Sequence[_Part]) -> None:
        """Note in the stamp what a config is like, unless setup has changed it already."""
        states = {config.find(entry).state for part in parts for entry in part.entries}
        if states == {"absent"} or (self.stamp is None and "outdated" not in states):
            config.mark_as_before()
            self.fingerprints.pop(config.file.name, None)
            if config.before:
                self.fingerprints[config.file.name] = config.before

    def _add(self, part: _Part) -> SetupFile:
        config, states, shown = part.config, set(), []
        for entry in reversed(part.entries):  # each goes in at the top
            keys, state = config.find(entry)
            if state == "outdated" and not config.remove(keys):
                state = "edited"
            if state in ("absent", "outdated"):
                shown.append(config.add(keys, entry.value))
            states.add(state)
        for key, value in part.header.items():
            if shown and key not in config.settings():
                shown.append(config.add([key], value))
        if shown:
            action = "added" if states == {"absent"} else "updated"
            return _report(config.file, part.holds, action, text="\n".join(reversed(shown)))
        if "edited" in states:
            return _report(config.file, part.holds, "kept", reason=_EDITED)
        return _report(config.file, part.holds, "unchanged")

    def _remove(self, part: _Part) -> SetupFile:
        config, reasons, is_changed = part.config, set(), False
        for entry in part.entries:
            keys, state = config.find(entry)
            if state == "absent":
                continue
            if state == "foreign" or config.is_as_before:
                reasons.add(_FOREIGN)
            elif state == "edited":
                reasons.add(self._sharing(config.file.path) or _EDITED)
            elif config.remove(keys):
                is_changed = True
            else:
                reasons.add(_EDITED)
        if is_changed:
            config.remove_header(part.header)
        if _EDITED in reasons or (reasons and not is_changed):
            reason = _EDITED if _EDITED in reasons else min(reasons)
            return _report(config.file, part.holds, "kept", reason=reason)
        return _report(config.file, part.holds, "removed" if is_changed else "absent")

    def _add_text(self, file: TextFile, holds: str, name: str, stamped: str) -> SetupFile:
        if reason := _why_not_ours(file):
            return _report(file, holds, "kept", reason=reason)
        self.texts[file] = stamped.replace("\n", file.newline)
        if self.texts[file] == file.text:
            return _report(file, holds, "unchanged")
        action = "added" if file.text is None else "updated"
        return _report(file, holds, action, text=skill.template(name))

    def _remove_text(self, file: TextFile, holds: str, other_user: str | None) -> SetupFile:
        if file.text is None:
            return _report(file, holds, "absent")
        if reason := _why_not_ours(file):
            return _report(file, holds, "kept", reason=reason)
        if other_user:
            return _report(file, holds, "kept", reason=f"{other_user} uses the same file")
        self.texts[file] = None
        return _report(file, holds, "removed")

    def _other_user_of_skill(self) -> str | None:
        for name, other, _ in self._others():
            if Path(realpath(self.root / other.skill)) == self.skill.path:
                return name
        return None

    def _forget_configs(self) -> None:
        """Take the configs that were restored out of the stamp of a skill that stays."""
        assert self.stamp and self.skill.text
        for config in self.configs.values():
            if config.is_as_before and config.text != config.file.text:
                self.fingerprints.pop(config.file.name)
        stamp = self.stamp._replace(configs=self.fingerprints)
        self.texts[self.skill] = skill.restamped(self.skill.text, stamp)

    def _sharing(self, path: Path) -> str | None:
        """Return why an entry stays, if it is that of another agent whose config is this file."""
        for name, other, config in self._others():
            is_same_place = config.file.path == path and other.table == self.agent.table
            if is_same_place and config.find(entries.server_of(other)).state == "current":
                return f"{name} uses the same file"
        return None

    def _others(self) -> Iterator[tuple[str, Agent, Config]]:
        """Yield the other agents that have the server. Projects often link their files."""
        for name, other in AGENTS.items():
            with suppress(GraphError):  # a config that cannot be read starts no server
                config = Config(TextFile(self.root, _config_name(self.root, other)), None)
                # A link to a file that this job has changed counts as it will be.
                config = self.configs.get(config.file.path, config)
                state = config.find(entries.server_of(other)).state
                if name != self.name and state not in ("absent", "foreign"):
                    yield name, other, config


def _why_not_ours(file: TextFile) -> str | None:
    """Return why setup may not replace or delete a file of the skill, if it may not."""
    stamp, is_intact = skill.stamp_of(file.text or "")
    if file.text is None or is_intact:
        return None
    return _EDITED if stamp else _FOREIGN


def _config_name(root: Path, agent: Agent) -> str:
    """Return the file of servers that names ours, else one that is there, else the usual one."""
    present = [name for name in agent.configs if lexists(root / name)]
    ours = [name for name in present if f'"{NAME}"' in (TextFile(root, name).text or "")]
    return (ours or present or agent.configs)[0]


def _report(
    file: TextFile, holds: str, action: str, text: str | None = None, reason: str | None = None
) -> SetupFile:
    return SetupFile(path=file.name, holds=holds, action=action, text=text, reason=reason)
