"""Text that looks like a credential. History is kept for good, so none may get in."""

import re
from collections.abc import Iterator

# What it is, text that every match holds (a cheap first test), and the pattern.
_FORMS = (
    ("a private key", "PRIVATE KEY",
     r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)"),
    ("an AWS access key", "IA", r"A[KS]IA(?<![A-Z0-9]{5})[A-Z0-9]{16}(?![A-Z0-9])"),
    ("a GitHub token", "gh", r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("a GitHub token", "github_pat_", r"github_pat_[A-Za-z0-9_]{30,}"),
    ("a GitLab token", "glpat-", r"glpat-[A-Za-z0-9_-]{20,}"),
    ("a Slack token", "xox", r"xox[abeprs]-[A-Za-z0-9-]{10,}"),
    ("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}"),
    ("a Stripe key", "k_live_", r"[sr]k_live_[A-Za-z0-9]{16,}"),
    ("a model API key", "sk-",
     r"sk-(?<![A-Za-z0-9]sk-)(?:(?:ant|proj|svcacct)-[A-Za-z0-9_-]{24,}|[A-Za-z0-9]{32,})"),
    ("a Google API key", "AIza", r"AIza[A-Za-z0-9_-]{35}"),
    ("an npm token", "npm_", r"npm_[A-Za-z0-9]{36}"),
    ("a PyPI token", "pypi-AgE", r"pypi-AgE[A-Za-z0-9_-]{40,}"),
    ("a Hugging Face token", "hf_", r"hf_(?<![A-Za-z0-9]hf_)[A-Za-z0-9]{34,}"),
    ("a JSON web token", ".eyJ", r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"),
)  # fmt: skip


_has_hint = re.compile("|".join(re.escape(hint) for _, hint, _ in _FORMS)).search


def _matching(text: str) -> Iterator[tuple[str, str]]:
    for name, hint, pattern in _FORMS if len(text) > 200 or _has_hint(text) else ():
        if hint in text and re.search(pattern, text):
            yield name, pattern


def find_secret(text: str) -> str | None:
    """What kind of credential the text holds, if any."""
    return next((name for name, _ in _matching(text)), None)


def mask(text: str) -> str:
    for _, pattern in _matching(text):
        text = re.sub(pattern, "[masked]", text)
    return text
