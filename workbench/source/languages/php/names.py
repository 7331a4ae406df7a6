"""Turn a name as written into a full name, by the namespace and its `use` lines."""

from workbench.source.languages.php.shapes import CLASS, CONSTANT, FUNCTION


class Names:
    def __init__(self, namespace: str = "") -> None:
        self.prefix = f"{namespace}\\" if namespace else ""
        self._used: dict[int, dict[str, str]] = {CLASS: {}, FUNCTION: {}, CONSTANT: {}}

    def use(self, sort: int, name: str, alias: str) -> None:
        self._used[sort][alias if sort == CONSTANT else alias.lower()] = name

    def of_class(self, name: str) -> str:
        head, slash, rest = name.partition("\\")
        if not head:
            return rest
        head = head.lower()
        if slash and head == "namespace":
            return self.prefix + rest
        used = self._used[CLASS].get(head)
        return used + slash + rest if used else self.prefix + name

    def of_value(self, sort: int, name: str) -> tuple[str, ...]:
        """Return the full names to try for a function or constant, which may be a global one."""
        if "\\" in name:
            return (self.of_class(name),)
        if used := self._used[sort].get(name if sort == CONSTANT else name.lower()):
            return (used,)
        return (self.prefix + name, name) if self.prefix else (name,)
