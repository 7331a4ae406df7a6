"""Build constraints: which files can be compiled together, and which of them usually are."""

import posixpath
import re
from functools import lru_cache
from itertools import product

_UNIX = ("linux", "darwin", "freebsd", "netbsd", "openbsd", "dragonfly", "solaris", "aix", "hurd")
_LIKE = {"android": "linux", "ios": "darwin", "illumos": "solaris"}
_SYSTEMS = (*_UNIX, *_LIKE, "windows", "plan9", "js", "wasip1", "zos", "nacl")
_PROCESSORS = (
    *("amd64", "arm64", "386", "arm", "riscv64", "ppc64", "ppc64le", "s390x", "loong64", "wasm"),
    *("mips", "mipsle", "mips64", "mips64le", "amd64p32", "ppc", "riscv", "s390", "sparc64"),
)
_TOKEN = re.compile(r"[\w.]+|&&|\|\||[!()]")
_BINDING = {"(": 0, "||": 1, "&&": 2, "!": 3}
_MOST_TOKENS = 200
_MOST_FREE_TAGS = 6

Constraint = tuple[str, ...]  # in postfix order; the items that it leaves must all hold
Tags = frozenset[str]


def constraint_of(path: str, expression: str) -> Constraint:
    """Return a file's constraint, from its `go:build` line and its name."""
    words = posixpath.basename(path).partition(".")[0].removesuffix("_test").split("_")[1:]
    implied = [words.pop() for known in (_PROCESSORS, _SYSTEMS) if words and words[-1] in known]
    return (*_postfix(expression), *implied)


def _postfix(expression: str) -> list[str]:
    """Convert an expression to postfix. A malformed one gives nothing, and excludes no build."""
    done: list[str] = []
    waiting: list[str] = []
    wants_operand = True
    tokens = _TOKEN.findall(expression)
    for token in tokens:
        if wants_operand == (token in ("&&", "||", ")")) or len(tokens) > _MOST_TOKENS:
            return []
        wants_operand = token in _BINDING
        if token in ("(", "!"):
            waiting.append(token)
        elif token in ("&&", "||", ")"):
            while waiting and _BINDING[waiting[-1]] >= _BINDING.get(token, 1):
                done.append(waiting.pop())
            if token != ")":
                waiting.append(token)
            elif not waiting or waiting.pop() != "(":
                return []
        else:
            done.append(token)
    return [] if wants_operand or "(" in waiting else done + waiting[::-1]


def _usual(tag: str) -> bool:
    return tag in ("gc", "cgo") or tag.startswith("go1.")


def holds(constraint: Constraint, changed: Tags) -> bool:
    """Evaluate a constraint. `changed` has the platform, and the tags that differ from usual."""
    stack: list[bool] = []
    for token in constraint:
        if token == "!":
            stack[-1] = not stack[-1]
        elif token in _BINDING:
            right = stack.pop()
            stack[-1] = (stack[-1] and right) if token == "&&" else (stack[-1] or right)
        else:
            stack.append((token in changed) != _usual(token))
    return all(stack)


@lru_cache(maxsize=4096)
def build_for(constraint: Constraint) -> Tags | None:
    """Find the build nearest to linux/amd64 in which a constraint holds, if there is one."""
    named = set(constraint)
    systems = [one for one in _SYSTEMS if one in named or one in ("linux", "darwin", "windows")]
    systems += [one for one in _SYSTEMS if one not in systems][:1]
    processors = [one for one in _PROCESSORS if one in named or one == "amd64"]
    processors += [one for one in _PROCESSORS if one not in processors][:1]
    free = sorted(named.difference(_BINDING, _SYSTEMS, _PROCESSORS, ("unix",)))[:_MOST_FREE_TAGS]
    for choice in sorted(product((False, True), repeat=len(free)), key=sum):
        chosen = [tag for tag, on in zip(free, choice, strict=True) if on]
        for system, processor in product(systems, processors):
            family = _LIKE.get(system, system)
            unix = ("unix",) if family in _UNIX else ()
            if holds(constraint, tags := frozenset((system, family, processor, *unix, *chosen))):
                return tags
    return None
