"""A form that was sent, and giving its text back when it is refused."""

from workbench.web.text import visible

_LABEL = "label:"  # the `field` macro sends each field's label under this prefix


class Form(dict[str, str]):
    """The fields of a sent form. It notes which of them a page has put back."""

    def __init__(self, fields: dict[str, str] | None = None) -> None:
        super().__init__(fields or {})
        self._restored: set[str] = set()

    def is_named(self, form: str) -> bool:
        """Whether this is the form of that name, among the several that a page may have."""
        return self.get("form_name", "") == form and "form_token" in self

    def typed(self, name: str, default: str = "", form: str = "") -> str:
        """Return the value for a field: what was sent in it, or else its default."""
        if not self.is_named(form):
            return default
        self._restored.add(name)
        return self.get(name, "")

    def edited(self, name: str, stored: str | None) -> str:
        """Return the text of a field that a page filled in, or exactly `stored` if it was left alone.

        The page spells out invisible characters, and a browser rewrites line ends.
        """
        typed, shown = self.get(name, "").strip(), visible(stored or "").strip()
        return (stored or "") if typed.splitlines() == shown.splitlines() else typed

    def lines(self, name: str) -> list[str]:
        """Return the lines of a field that are not blank."""
        return [line.strip() for line in self.get(name, "").split("\n") if line.strip()]

    def ticked(self, group: str) -> list[str]:
        """Return what was ticked among the checkboxes that are named `GROUP:VALUE`."""
        prefix = f"{group}:"
        return [name.removeprefix(prefix) for name in self if name.startswith(prefix)]

    def unrestored(self) -> list[tuple[str, str]]:
        """Return the label and text of each typed field that the page has no place for."""
        return [
            (self[_LABEL + name], text)
            for name, text in self.items()
            if _LABEL + name in self and name not in self._restored and text.strip()
        ]
