"""The dialogue of `graph review --stale`."""

from collections.abc import Iterator

import typer

from workbench.cli.review_dialogue import Dialogue, ask
from workbench.cli.terminal import Line, write
from workbench.errors import GraphError, StoreUnavailable
from workbench.results.plan import Plan
from workbench.results.upkeep import Finding
from workbench.results.wording import count

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "dim"}


class StaleDialogue(Dialogue):
    def run(self) -> None:
        findings = self._findings()
        current = {finding.finding_id for finding in findings}
        for number, finding in enumerate(findings, 1):
            if finding.finding_id not in current:
                continue  # an earlier answer settled it too
            write([(f"Stale claim {number} of {len(findings)}", "cyan"), *_finding_lines(finding)])
            answer = self._review(finding)
            if answer == "q":
                break
            if answer != "s":
                current = {finding.finding_id for finding in self._findings()}
            write([""])
        left = self.bench.quality("stale-facts", limit=1)
        write([f"Stale: {count(left.total, 'claim')}.", f"Next: {left.recommended_next_action}"])

    def _findings(self) -> list[Finding]:
        found: list[Finding] = []
        while True:
            page = self.bench.quality("stale-facts", limit=1000, offset=len(found))
            found += page.findings
            if len(found) >= page.total:
                return [finding for finding in found if finding.claim_keys]

    def _review(self, finding: Finding) -> str:
        """Ask about a finding until an answer can be carried out, and return that answer."""
        choices = ["point elsewhere", "retire", "skip", "quit"]
        if not _has_lost_its_place(finding):
            choices.insert(0, "keep")
        while (answer := ask(choices)) not in ("s", "q"):
            try:
                self.show_commit(self._carry_out(answer, finding))
                break
            except typer.Abort:
                return "q"
            except StoreUnavailable:
                raise
            except GraphError as error:
                self.show_error(error)
        return answer

    def _carry_out(self, answer: str, finding: Finding) -> Plan:
        claim, name = finding.claim_keys[0], self.name
        if answer == "r":
            reason = typer.prompt("Reason")
            return self.bench.withdraw(
                claim, reason=reason, ended=True, by=name, signing_key=self.key
            )
        at = about = None
        if answer == "p" and _has_lost_its_place(finding):
            about = typer.prompt("The code that it is about now (path or path#symbol)")
        elif answer == "p":
            at = typer.prompt("The code to cite (path, path#symbol or path:10-20)")
        return self.bench.confirm(claim, at=at, about=about, by=name, signing_key=self.key)


def _has_lost_its_place(finding: Finding) -> bool:
    """Whether it is the code that the claim is about, not the code that it cites, that is gone."""
    return (finding.classification or "").startswith("place_")


def _finding_lines(finding: Finding) -> Iterator[Line]:
    yield finding.summary
    yield ", ".join(finding.claim_keys), "dim"
    if finding.commit:
        yield f"Changed in commit {finding.commit[:12]}."
    for line in finding.diff.rstrip("\n").split("\n") if finding.diff else ():
        yield f"  {line.expandtabs(4)}", _DIFF_COLOURS.get(line[:1], "")
