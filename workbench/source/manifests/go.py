"""go.mod."""

from workbench.source.manifests.base import RUNTIME, Component, Need, Reading
from workbench.source.manifests.formats import GoModule


def read(reading: Reading, path: str) -> Component | None:
    found: GoModule = reading.manifest(path)
    needs = []
    for name, version, is_indirect, line in found.required:
        if version is None:
            reading.problem(path, "the line is skipped: it is no module and version", line)
        else:
            group = "indirect" if is_indirect else RUNTIME
            needs.append(Need(name, version, group, path, line, folder=found.replaced.get(name)))
    if not (module := found.module):
        reading.problem(path, "it has no module line")
        return None
    return Component("go", path, found.folder, module, module, line=found.line, needs=needs)
