"""The dialogue of `graph review`."""

import re
import sys

import typer

from plans.plan import OPEN
from workbench.cli.command import Call
from workbench.cli.plan_text import commit_lines, plan_lines
from workbench.cli.terminal import write
from workbench.errors import GraphError, StoreUnavailable
from workbench.results.plan import Plan
from workbench.results.wording import count


def op_indexes(text: str) -> list[int]:
    """Parse the numbers in `1`, `1 3` or `1,3`."""
    words = text.replace(",", " ").split()
    for word in words:
        if not re.fullmatch("-?[0-9]{1,9}", word):
            raise GraphError("validation_error", f"{word[:40]!r} is not the number of an op.")
    return list(map(int, words))


class Dialogue:
    """What the dialogues share: who the person is, and how an outcome is shown."""

    def __init__(self, call: Call, name: str | None, key: str | None) -> None:
        self.call, self.bench, self.key = call, call.bench, key
        self._name = name or call.settings["actor"]

    @property
    def name(self) -> str:
        self._name = self._name or typer.prompt("Your name")
        return str(self._name)

    def show_error(self, error: GraphError) -> None:
        write([(f"error: {error.message}", "red")])
        self.call.exit_code = self.call.exit_code or 1

    def show_commit(self, done: Plan) -> None:
        write(commit_lines(done))
        if shortfall := done._shortfall():
            write([(f"degraded: {shortfall}", "red")])
            self.call.exit_code = 3


class PlanDialogue(Dialogue):
    def run(self, only: str | None) -> None:
        waiting = [only] if only else self._waiting()
        for number, plan_id in enumerate(waiting, 1):
            write([(f"Plan {number} of {len(waiting)}", "cyan")])
            if not self._review(plan_id):
                break
            write([""])
        left = self.bench.plans(status="review_required", limit=1)
        total = count(left.total, "plan")
        write([f"Waiting for review: {total}.", f"Next: {left.recommended_next_action}"])

    def _waiting(self) -> list[str]:
        found: list[str] = []
        while page := self.bench.plans(
            status="review_required", limit=1000, offset=len(found)
        ).plans:
            found += [plan.plan_id for plan in page]
        return found[::-1]

    def _review(self, plan_id: str) -> bool:
        """Show a plan, and what is left of it after each drop. Returns whether to go on."""
        while True:
            # A reviewer must be able to see all that an approval covers.
            plan = self.bench.plan(plan_id, limit=sys.maxsize)
            write(plan_lines(plan))
            write((f"warning: {warning}", "yellow") for warning in plan.warnings)
            if plan.status not in OPEN:
                return True
            choices = ["approve and commit"] if plan.committable else []
            if len({change.op_index for change in plan.changes}) > 1:
                choices.append("drop an op")
            answer = ask([*choices, "reject", "skip", "quit"])
            try:
                if answer == "d":
                    plan_id = self._drop(plan)
                elif answer == "r":
                    self._reject(plan)
                elif answer == "a":
                    self._approve(plan)
            except StoreUnavailable:
                raise
            except GraphError as error:
                self.show_error(error)
            if answer != "d":
                return answer != "q"

    def _drop(self, plan: Plan) -> str:
        name, drop = self.name, op_indexes(typer.prompt("Which ops"))
        rest = self.bench.amend(plan.plan_id, drop=drop, by=name, reason=typer.prompt("Reason"))
        write(["", ("What is left:", "cyan")])
        return rest.plan_id

    def _reject(self, plan: Plan) -> None:
        self.bench.reject(plan.plan_id, by=self.name, reason=typer.prompt("Reason"))
        write([f"{plan.plan_id} is rejected. Nothing was written."])

    def _approve(self, plan: Plan) -> None:
        self.bench.approve(plan.plan_id, by=self.name, digest=plan.digest, key=self.key)
        self.show_commit(self.bench.commit(plan.plan_id, verify=True))


def ask(choices: list[str]) -> str:
    """Ask until one of the choices is picked, and return its first letter."""
    question = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    while True:
        try:
            answer = typer.prompt(question, default="s").strip().lower()
        except typer.Abort:
            write([""])
            return "q"
        for choice in choices:
            if answer and choice.startswith(answer):
                return choice[0]
