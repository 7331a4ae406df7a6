"""A hook that hangs is ended, with the exit code that lets the agent go on."""

import subprocess
import sys

START = "from workbench.hook import command; "


def test_a_hook_whose_input_never_ends_exits_quietly():
    code = START + "command._DEADLINE_SECONDS = 0.1; command.serve('claude', None, None); exit(9)"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as hook:
        assert (hook.wait(60), hook.stdout.read(), hook.stderr.read()) == (0, b"", b"")


def test_the_deadline_leaves_the_parser_free_to_fork():
    code = START + "from workbench.source import worker\n"
    code += "with command._deadline(): print(worker.can_fork())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str(sys.platform != "win32")
