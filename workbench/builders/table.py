"""The builders, in the order in which they run. A new one is a module and an entry here."""

from workbench.builders import code, documents, files, history, manifests, owners

BUILDERS = (
    files.statements,
    code.statements,
    documents.statements,
    manifests.statements,
    owners.statements,
    history.statements,
)
