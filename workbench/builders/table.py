"""The builders that follow `files`, in their order. A new one is a module and an entry here."""

from workbench.builders import code, documents, history, manifests, owners

BUILDERS = (
    code.statements,
    documents.statements,
    manifests.statements,
    owners.statements,
    history.statements,
)
