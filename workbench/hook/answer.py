"""Fill an answer with the lines that are new to a conversation, up to the client's cap."""

from collections.abc import Iterable

from workbench.hook import wording
from workbench.hook.conversation import Conversation

_RESERVED = 300  # characters, for the frame and the count of what was left out


class Answer:
    def __init__(self, conversation: Conversation, max_characters: int) -> None:
        self.lines: list[str] = []
        self.omitted = 0
        self._conversation, self._room = conversation, max_characters - _RESERVED

    def say(self, id_: str, text: str) -> None:
        self.say_list("", [(id_, text)])

    def say_list(self, heading: str, items: Iterable[tuple[str, str]], ending: str = "") -> None:
        """Add a list of ids with their texts. One that does not fit is counted, and stays unsaid."""
        room, listed = self._room - len(heading) - len(ending) - 2, []
        for id_, text in items:
            if id_ in self._conversation:
                continue
            line = wording.one_line(text)
            if len(line) >= room:
                self.omitted += 1
            elif self._conversation.add(id_):
                listed.append(line)
                room -= len(line) + 1
        if listed:
            self.lines += filter(None, (heading, *listed, ending))
            self._room = room
