"""composer.json."""

from workbench.source.manifests.base import RUNTIME, Component, Need, Reading
from workbench.source.manifests.tables import Tables
from workbench.source.paths import folder_of, join


def read(reading: Reading, path: str) -> Component:
    tables, folder = Tables(reading, path), folder_of(path)
    for entry in tables.texts("bin"):
        reading.add_entry_point([join(folder, entry)])
    needs = [
        Need(
            name.lower(), tables.expect(str, section, name), group, path, tables.line(section, name)
        )
        for section, group in (("require", RUNTIME), ("require-dev", "dev"))
        for name in tables.expect(dict, section)
        if "/" in name  # the others are PHP itself and its extensions
    ]
    name, summary = tables.expect(str, "name").strip(), tables.expect(str, "description")
    line = tables.line("name")
    return Component("composer", path, folder, name, name.lower(), summary, line, needs)
