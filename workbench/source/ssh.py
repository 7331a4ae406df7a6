"""Signing and verifying with `ssh-keygen -Y`, as git does."""

import os
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

from workbench.errors import GraphError
from workbench.source.git import git

NAMESPACE = "graph-workbench"  # keeps these signatures apart from git's, made with the same key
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
        message = "Approvals must be signed here. Give --key FILE, or set git's user.signingkey."
        raise GraphError("missing_key", message)
    if not _is_literal(key) and not (root / key).is_file():
        raise GraphError("missing_key", f"There is no SSH key file {key}, which {source} names.")
    return key if _is_literal(key) else str(root / key)


def _is_literal(key: str) -> bool:
    return key.startswith("key::") or (key.startswith("ssh-") and " AAAA" in key)


def sign(message: str, key: str) -> str:
    """The armoured signature of a message. ssh-keygen asks on the terminal for a passphrase."""
    with _scratch_folder() as folder:
        signed = Path(folder, "message")
        signed.write_bytes(message.encode())
        key_flags = ["-f", key]
        if _is_literal(key):
            Path(folder, "key.pub").write_text(key.removeprefix("key::"), encoding="utf-8")
            key_flags = ["-U", "-f", str(Path(folder, "key.pub"))]
        if complaint := _run("sign", "-n", NAMESPACE, *key_flags, str(signed)):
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


def _run(*args: str, stdin: str | None = None) -> str | None:
    """Run `ssh-keygen -Y`, and return what it said if it failed."""
    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *args],
            input=(stdin or "").encode(),
            capture_output=True,
            # It reads times in the local zone, and every clone must come to the same verdict.
            env=os.environ | {"TZ": "UTC"},
        )
    except OSError as error:
        message = f"ssh-keygen cannot be run ({error.strerror}). Install OpenSSH 8.9 or newer."
        raise GraphError("ssh_keygen_missing", message) from None
    if done.returncode == 0:
        return None
    said = (done.stderr or done.stdout).decode(errors="replace")
    return " ".join(said.split())[:300] or f"exit code {done.returncode}"
