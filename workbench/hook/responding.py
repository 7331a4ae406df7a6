"""Decide what to say at an event."""

from collections.abc import Sequence
from pathlib import Path

from workbench.api.briefing import Briefer
from workbench.errors import GraphError
from workbench.hook import wording
from workbench.hook.answer import Answer
from workbench.hook.checkouts import checkout_of, is_linked_worktree
from workbench.hook.conversation import Conversation
from workbench.hook.events import Event
from workbench.results.briefing import Reminder
from workbench.source.paths import relative
from workbench.workspace import Workspace

_MOST_FOR_FILES, _MOST_FOR_PROMPT, _MOST_VERDICTS = 12, 5, 8
_IN_WORKTREE = "in a worktree"


def respond(event: Event, pot: str | None, actor: str | None) -> str:
    """Return the context to add to the conversation, which is empty if nothing is new."""
    if (workspace := checkout_of(event)) is None:
        return ""
    conversation = Conversation(workspace, event.conversation)
    if event.is_forgetting:
        conversation.forget()
    if event.moment == "compact":
        return ""
    briefer = Briefer(workspace.root, pot, actor, conversation.add)
    return _Response(event, workspace, conversation, briefer).text()


class _Response:
    def __init__(
        self, event: Event, workspace: Workspace, conversation: Conversation, briefer: Briefer
    ) -> None:
        self._event, self._workspace = event, workspace
        self._conversation, self._briefer = conversation, briefer
        self._answer = Answer(conversation, event.client.max_characters)
        self._has_unsaid_stale = False

    def text(self) -> str:
        answer, moment = self._answer, self._event.moment
        self._name_checkout()
        try:
            if moment == "start":
                self._give_overview()
            if moment == "prompt":
                self._remind_of_prompt()
            self._remind_of_files()
        except GraphError as error:
            # The start is where a lasting fault is told, so that silence is not taken for no news.
            if moment == "start" and not error.retryable:
                answer.say("fault", f"The memory cannot be read, so none of it comes. {error}")
        if missing := self._briefer.missing:
            answer.say("incomplete", " ".join(missing))
        if not answer.lines:
            return ""
        lines = [wording.FRAME, *answer.lines]
        if answer.omitted:
            command = self._briefer.command
            lines.append(wording.left_out(answer.omitted, command, self._has_unsaid_stale))
        return "\n".join(lines)

    def _name_checkout(self) -> None:
        """Name a linked worktree, and the main one once the agent has been in another."""
        if is_linked_worktree(self._workspace):
            self._conversation.add(_IN_WORKTREE)
        if _IN_WORKTREE in self._conversation:
            root = self._workspace.root
            self._answer.say(f"checkout {root}", wording.checkout(root))

    def _give_overview(self) -> None:
        found = self._briefer.overview(self._event.agent)
        if found.has_memory or found.has_index:
            self._answer.say("overview", wording.holdings(found, self._briefer.command))
        verdicts = [(f"{one.plan_id} {one.status}", wording.verdict(one)) for one in found.verdicts]
        self._answer.say_list(wording.ON_VERDICTS, verdicts[:_MOST_VERDICTS])
        if more := verdicts[_MOST_VERDICTS:]:
            listing = self._briefer.command("plans", "list")
            self._answer.say("more plans", f"`{listing}` has {len(more):,} more.")

    def _remind_of_prompt(self) -> None:
        found = self._briefer.on_prompt(self._event.prompt, self._conversation, _MOST_FOR_PROMPT)
        self._remind(wording.ON_PROMPT, found.reminders, found.omitted)

    def _remind_of_files(self) -> None:
        event, root, answer = self._event, self._workspace.root, self._answer
        uses = [(path, use) for use in event.files if (path := relative(root, str(use.path)))]
        edited = {path: use.before for path, use in uses if use.is_edit}
        read = list(dict.fromkeys(path for path, _ in uses if path not in edited))
        if not uses:
            return
        found = self._briefer.on_files(read, edited, self._conversation, _MOST_FOR_FILES)
        for id_ in found.found_stale:
            self._conversation.add(id_)
        stale = [(claim.id, wording.stale_claim(claim)) for claim in found.made_stale]
        answer.say_list(wording.ON_STALE, stale, wording.settling(self._briefer.command))
        self._has_unsaid_stale = any(id_ not in self._conversation for id_, _ in stale)

        start = None if event.client.loads_below else Path(event.folders[0]).resolve()
        rules = self._briefer.instructions([*edited, *read], event.client.instructions, start)
        heading = wording.ON_FILES if event.moment == "tool" else wording.ON_NAMED_FILES
        self._remind(heading, [*found.reminders, *rules], found.omitted)

    def _remind(self, heading: str, reminders: Sequence[Reminder], omitted: int) -> None:
        self._answer.say_list(heading, [(one.id, wording.reminder(one)) for one in reminders])
        self._answer.omitted += omitted
