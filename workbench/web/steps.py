"""The API's advice, with each command as a link to the page that does the same."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from plans.secrets import mask
from workbench.results.command import Command, Message
from workbench.web.text import commit_url, entity_url, item_url, plan_url


class Step(NamedTuple):
    label: str
    url: str


def step_for(command: str | None) -> Step | None:
    """Return the link that stands for a `Command`, or None if no page does its job."""
    return step_of(command.words) if isinstance(command, Command) else None


def prose(message: str) -> Markup:
    """Mark up one of our own messages. Of a `Message`, the advice becomes a link or is left out.

    A command stays only if it is for a job that the console cannot do.
    """
    if isinstance(message, Message):
        if step := step_of(message.words):
            link = Markup('<a href="{}">{}</a>').format(step.url, step.label)
            return prose(message.cause) + " " + link
        if not message.words:
            message = message.cause
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(mask(message)))))


def step_of(words: Sequence[str]) -> Step | None:
    """Return the link that stands for the words of a command."""
    match tuple(words):
        case ("plans", "show", plan_id, *_) | ("review" | "commit" | "reject", plan_id, *_):
            return Step("Open the plan", plan_url(plan_id))
        case ("review",) | ("plans", "list", *_):
            return Step("Go to the queue", "/")
        case ("history", "--mutation", mutation_id) | ("revert", mutation_id):
            return Step(f"Open commit {mutation_id[:8]}", commit_url(mutation_id))
        case ("history", "--entity", key):
            return Step(f"See what happened to {key}", entity_url(key) + "#timeline")
        case ("history", *_):
            return Step("Go to the history", "/history")
        case ("show", key, *_) | ("neighborhood", "--entity", key, *_):
            return Step(f"Open {key}", entity_url(key))
        case ("inbox", "show" | "claim", item_id, *_):
            return Step("Open the inbox item", item_url(item_id))
        case ("inbox", *_):
            return Step("Go to the inbox", "/inbox")
        case ("quality", *_):
            return Step("Go to the findings", "/quality")
        case ("sync", *_):
            return Step("Go to syncing", "/sync")
    return None
