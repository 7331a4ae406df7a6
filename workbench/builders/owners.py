"""Who looks after each file, by CODEOWNERS."""

from contextlib import suppress

from plans.derived import Claim, Statement
from workbench.builders.context import Context, Gap, Statements, cite
from workbench.source.codeowners import Rules, winning_rules
from workbench.source.text import Unreadable


def statements(context: Context) -> Statements:
    checkout = context.checkout
    is_whole = "owners" in checkout.moved
    if not is_whole and not (checkout.codeowners and checkout.is_reshaped):
        return
    rules = Rules(checkout.codeowners)
    where = rules.path or ""
    with suppress(Unreadable):
        checkout.text(where)  # so that an edit of it counts as a changed file
    owned: set[str] = checkout.cache.get("state", "owned", set())
    for path in sorted(checkout.removed | set(checkout.files if is_whole else checkout.added)):
        winners = winning_rules(rules, path) if path in checkout.files else []
        if lines := {owner: rule.line for rule in winners for owner in rule.owners}:
            owned.add(path)
            key = context.key(path)
            claims = [Claim(key, "MAINTAINED_BY", one, cite(where, lines[one])) for one in lines]
            yield f"owners:{path}", Statement((), claims)
        elif path in owned:
            owned.remove(path)
            yield f"owners:{path}", Statement()
    checkout.cache.put("state", "owned", owned)
    gaps = [Gap("problem", where, reason, line) for line, reason in rules.faults]
    context.report("owners", gaps, owned_files=len(owned))
