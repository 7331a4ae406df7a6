"""Text that looks like a credential. History is kept and shared, so none may get in."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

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

# A URL from its scheme's end. It stops at a quote, so it is the same in a text and in its JSON.
_URL = re.compile(r'://[^\s"`\\]+')
# These two are compiled at their first use, as most commands meet no URL.
_PASSWORD = r"""(?xi)
    ^://[^:/?\#\[]*:                      # the user, who may be empty or hold an @
    (?![0-9]{1,5}[?\#,;|)\]>'])           # not a port, with an @ somewhere after it
    (?P<login>(?:[^/?]|\?(?!\w+=))+)@     # up to the last @ before the path or the query
    | [?&;](?:(?:ssl)?password|passwd)=
    (?P<option>[^&;\#]*[^&;\#.,:)'])      # less the punctuation of the sentence around it
    """
_PLACEHOLDER = r"""(?x)
    .*(?:\$\{|\{\{).* | (?:\$\(|[#%]?\{|<).* | \[[\w-]+\]       # ${X} {{x}} $(x) {x} <x> [x]
    | \$(?:env:)?(?:[A-Z0-9_]+|[a-z0-9_]+|[A-Za-z_]+)           # $PASS, $dbPass
    | %(?:\(\w+\)?)?[sv]? | %[A-Za-z_]+%                        # %s, %(pw)s, %PASS%
    | [*xX.•…_-]+
    | (?i:
        (?:[a-z]+[-_]){0,3} (?:my|your|the|some|db|user)?
        (?:password|passwd|pass|pwd|pw|secret|token|key|change[-_]?(?:me|it)
           |example|placeholder|dummy|redacted|masked|hidden)
        (?:[-_]?here)?
        | user | username | test | foo | bar | baz              # the stand-ins of examples
    )
    """


def _matching(text: str) -> Iterator[tuple[str, str]]:
    for name, hint, pattern in _FORMS if len(text) > 200 or _has_hint(text) else ():
        if hint in text and re.search(pattern, text):
            yield name, pattern


def _url_passwords(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each password in a URL, unless it is a placeholder."""
    if "@" not in text and "passw" not in text.lower():
        return
    for url in _URL.finditer(text):
        for found in re.finditer(_PASSWORD, url[0]):
            group = "login" if found["login"] else "option"
            if not _is_placeholder(found[group]):
                yield url.start() + found.start(group), url.start() + found.end(group)


def _is_placeholder(password: str) -> bool:
    return any(re.fullmatch(_PLACEHOLDER, one) for one in (password, unquote(password)))


def find_secret(text: str) -> str | None:
    """What kind of credential the text holds, if any."""
    for name, _ in _matching(text):
        return name
    if "://" in text and any(_url_passwords(text)):
        return "a password in a URL"
    return None


def mask(text: str) -> str:
    """Return the text with each credential replaced. Of a URL, only the password goes.

    Every line keeps its number.
    """
    for _, pattern in _matching(text):
        text = re.sub(pattern, lambda found: "[masked]" + "\n" * found[0].count("\n"), text)
    if "://" not in text:
        return text
    kept, position = [], 0
    for start, end in _url_passwords(text):
        kept.append(text[position:start])
        position = end
    return "[masked]".join([*kept, text[position:]])
