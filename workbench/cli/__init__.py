"""The `graph` command: arguments in, one Workbench call, rendering out."""

import gc
import os
import sys

_COMMON_NAMES = ("inbox", "ontology", "plans", "templates")


def main() -> None:
    # Start-up makes many objects and no garbage, so collecting often is wasted time.
    gc.set_threshold(100_000, 20, 20)
    # Pydantic would search every installed package for plugins, which may report what they see.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    _prefer_own_packages()
    args = sys.argv[1:]
    if _is_hook(args):
        # It runs at each of an agent's steps, and Typer alone would take half of its time.
        from workbench.hook.command import run
    else:
        from workbench.cli.app import run

    code = run(args)
    gc.freeze()
    sys.exit(code)


def _is_hook(args: list[str]) -> bool:
    """Whether the command is `hook`, and its help is not asked for."""
    words = (
        word
        for before, word in zip(["", *args], args, strict=False)
        if not word.startswith("-") and before not in ("--pot", "--actor")
    )
    return next(words, None) == "hook" and not {"--help", "-h"}.intersection(args)


def _prefer_own_packages() -> None:
    """Move to the end of `sys.path` any project that has packages named like ours."""
    home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

    def shadows(entry: str) -> bool:
        paths = (os.path.join(entry, name + end) for name in _COMMON_NAMES for end in ("", ".py"))
        return os.path.abspath(entry) != home and any(map(os.path.exists, paths))

    sys.path.sort(key=shadows)
