"""The patterns in package.json, tsconfig.json and workspace files."""

from functools import partial
from typing import Any

from workbench.source import paths
from workbench.source.globs import expand_braces
from workbench.source.languages.base import Project
from workbench.source.manifests.values import at, strings

# To this resolver the root is "".
join = partial(paths.join, root="")


def best_pattern(patterns: dict[str, Any], name: str) -> tuple[str, str] | None:
    """The key that fits a name exactly, or else with the longest prefix; and what its * matched."""
    if name in patterns:
        return name, ""
    best, longest = None, (-1, 0)
    for pattern in patterns:
        before, star, after = pattern.partition("*")
        if (
            star
            and (len(before), len(after)) > longest
            and len(name) >= len(before) + len(after)
            and name.startswith(before)
            and name.endswith(after)
        ):
            best = pattern, name[len(before) : len(name) - len(after)]
            longest = len(before), len(after)
    return best


def workspace_globs(project: Project, folder: str) -> list[str]:
    listed = at(project.manifest(join(folder, "package.json")), "workspaces")
    globs = strings(listed.get("packages") if isinstance(listed, dict) else listed)
    globs += strings(at(project.manifest(join(folder, "lerna.json")), "packages"))
    globs += strings(at(project.manifest(join(folder, "pnpm-workspace.yaml")), "packages"))
    return [one for glob in globs for one in expand_braces(glob)]
