"""Signing and verifying with `ssh-keygen -Y`, as git does."""

import os
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

from workbench.errors import GraphError
from workbench.results.command import Message
from workbench.source.git import git

NAMESPACE = "graph-workbench"  # keeps these signatures apart from git's, made with the same key
_UNATTENDED_SECONDS = 30  # an agent or a hardware key may wait for a touch
KeyName = str | os.PathLike[str]


def signing_key(root: Path, given: KeyName | None) -> str:
    """The key to sign with: a path, or the text of a public key whose other half is in an agent."""
    if given is not None:
        key, source = os.fspath(given), "--key"
        if not _is_literal(key):
            key = os.path.abspath(os.path.expanduser(key))
    else:
        printed = git(root, "config", "--type=path", "--get", "user.signingkey") or b""
        key, source = os.fsdecode(printed).strip(), "git's user.signingkey"
    if not key:
        message = Message.of(
            "Approvals must be signed here, and no key is named.",
            "Give --key FILE, or set git's user.signingkey.",
        )
        raise GraphError("missing_key", message)
    if not _is_literal(key) and not (root / key).is_file():
        raise GraphError(
            "missing_key",
            Message.of(f"There is no SSH key file {key}.", f"It is named by {source}."),
        )
    return key if _is_literal(key) else str(root / key)


def _is_literal(key: str) -> bool:
    return key.startswith("key::") or (key.startswith("ssh-") and " AAAA" in key)


def is_locked(key: str) -> bool:
    """Whether a key file needs a passphrase, and no SSH agent holds the key."""
    if _is_literal(key):
        return False
    opened = _execute(["ssh-keygen", "-y", "-P", "", "-f", key.removesuffix(".pub")])
    if b"incorrect passphrase" not in opened.stderr:
        return False
    fingerprint = _execute(["ssh-keygen", "-l", "-f", key]).stdout.split()[1:2]
    return not (fingerprint and fingerprint[0] in _execute(["ssh-add", "-l"]).stdout.split())


def sign(message: str, key: str, can_prompt: bool = True) -> str:
    """The armoured signature of a message. ssh-keygen may ask on the terminal for a passphrase."""
    if not can_prompt and is_locked(key):
        raise GraphError("key_locked", f"The key {key} needs a passphrase, so nothing was signed.")
    with _scratch_folder() as folder:
        signed = Path(folder, "message")
        signed.write_bytes(message.encode())
        key_flags = ["-f", key]
        if _is_literal(key):
            Path(folder, "key.pub").write_text(key.removeprefix("key::"), encoding="utf-8")
            key_flags = ["-U", "-f", str(Path(folder, "key.pub"))]
        if complaint := _run(
            "sign", "-n", NAMESPACE, *key_flags, str(signed), can_prompt=can_prompt
        ):
            raise GraphError("signing_failed", f"ssh-keygen cannot sign with {key}: {complaint}")
        return Path(f"{signed}.sig").read_text(encoding="ascii")


def verify(message: str, signature: str, signers: str, name: str, at: str) -> str | None:
    """Why a signature is not one by `name`, with a key that `signers` allowed at that time."""
    with _scratch_folder() as folder:
        allowed, armoured = Path(folder, "signers"), Path(folder, "signature")
        allowed.write_bytes(signers.encode())
        armoured.write_bytes(signature.encode())
        who = "-f", str(allowed), "-I", name
        moment = f"-Overify-time={''.join(filter(str.isdigit, at[:19]))}"
        complaint = _run(
            "verify", "-n", NAMESPACE, *who, "-s", str(armoured), moment, stdin=message
        )
        if complaint is None:
            return None
        if _run("match-principals", *who):
            return f"{name} is not listed there"
        said = complaint.replace(str(allowed), "line").replace("Could not verify signature.", "")
        return f"it is by no key that is valid for {name}" + (f" ({said.strip()})" if said else "")


def _scratch_folder() -> AbstractContextManager[str]:
    from tempfile import TemporaryDirectory  # every write imports this module, and few sign

    return TemporaryDirectory()


def _execute(
    command: list[str], stdin: str | None = None, can_prompt: bool = False
) -> subprocess.CompletedProcess[bytes]:
    """Run a program of OpenSSH. Unless it may prompt, it gets no terminal and a time limit."""
    # It reads times in the local zone, and every clone must come to the same verdict.
    settings = {"TZ": "UTC"} if can_prompt else {"TZ": "UTC", "SSH_ASKPASS_REQUIRE": "never"}
    try:
        return subprocess.run(
            command,
            input=(stdin or "").encode(),
            capture_output=True,
            env=os.environ | settings,
            start_new_session=not can_prompt,
            timeout=None if can_prompt else _UNATTENDED_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"{command[0]} gave no answer in {_UNATTENDED_SECONDS} seconds."
        raise GraphError("signing_failed", message, retryable=True) from None
    except OSError as error:
        message = f"{command[0]} cannot be run ({error.strerror}). Install OpenSSH 8.9 or newer."
        raise GraphError("ssh_keygen_missing", message) from None


def _run(*args: str, stdin: str | None = None, can_prompt: bool = False) -> str | None:
    """Run `ssh-keygen -Y`, and return what it said if it failed."""
    done = _execute(["ssh-keygen", "-Y", *args], stdin, can_prompt)
    if done.returncode == 0:
        return None
    said = (done.stderr or done.stdout).decode(errors="replace")
    return " ".join(said.split())[:300] or f"exit code {done.returncode}"
