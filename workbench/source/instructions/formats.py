"""Where each client keeps its instruction files, and how a file says what it governs."""

from typing import NamedTuple

from workbench.source.globs import expand_braces, matches


class Format(NamedTuple):
    client: str
    place: str  # from the folder that it governs; any folder of the checkout may have one
    ending: str = ""  # if `place` is a folder, that of the files in or below it
    globs_field: str = ""  # the front matter's field that narrows it to some paths
    needs_globs: bool = False  # without any, it applies only on request
    replaced_by: str = ""  # a file beside it that is read instead, unless that is empty


FORMATS = (
    Format("codex", "AGENTS.override.md"),
    Format("codex", "AGENTS.md", replaced_by="AGENTS.override.md"),
    Format("claude", "CLAUDE.md"),
    Format("claude", "CLAUDE.local.md"),
    Format("claude", ".claude/CLAUDE.md"),
    Format("claude", ".claude/rules", ".md", "paths"),
    Format("cursor", ".cursor/rules", ".mdc", "globs", needs_globs=True),
    Format("cursor", ".cursorrules"),
    Format("copilot", ".github/copilot-instructions.md"),
    Format("copilot", ".github/instructions", ".instructions.md", "applyTo", needs_globs=True),
    Format("gemini", "GEMINI.md"),
)


def is_instruction_file(path: str) -> bool:
    return any(
        f"/{one.place}/" in f"/{path}" and path.endswith(one.ending)
        if one.ending
        else f"/{path}".endswith(f"/{one.place}")
        for one in FORMATS
    )


class Globs:
    """The globs of one instruction file. One that starts with `!` takes paths out again."""

    def __init__(self, written: list[str], client: str) -> None:
        self._globs: list[tuple[str, bool]] = []
        for pattern in written:
            for glob in expand_braces(pattern.removeprefix("!")):
                # To Cursor `*.ts` is in any folder. To the others it is in the top one.
                if client == "cursor" and "/" not in glob.rstrip("/"):
                    glob = f"**/{glob}"
                glob = glob.removeprefix("./").lstrip("/")
                if glob.endswith("/") or "*" not in glob.rpartition("/")[2]:
                    glob = f"{glob.rstrip('/')}/**"  # it may name a folder
                self._globs.append((glob, not pattern.startswith("!")))

    def match(self, path: str) -> bool:
        fitting = (is_in for glob, is_in in reversed(self._globs) if matches(glob, path))
        return next(fitting, False)
