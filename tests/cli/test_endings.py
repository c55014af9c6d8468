"""How the command ends when a pipe, a disk or a library fails it: never with the status of a violation."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer
from support.small_nets import plain_net

import hcpn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


@pytest.fixture(autouse=True)
def _net(command):
    hcpn.write(plain_net({"a": 1}, burn=("a", "")), "net.pnml")


def run(words, **fates):
    """Runs the command with each named stream "full", "unread" or "closed". Gives its status and standard error."""
    streams, closed = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}, []
    with ExitStack() as stack:
        for name, fate in fates.items():
            if fate == "unread":
                reading, writing = os.pipe()
                os.close(reading)
                streams[name] = stack.enter_context(os.fdopen(writing, "wb"))
            elif fate == "full":
                streams[name] = stack.enter_context(Path("/dev/full").open("wb"))
            else:
                closed.append(f"{1 if name == 'stdout' else 2}>&-")
        line = ["sh", "-c", f'exec "$@" {" ".join(closed)}', "sh", sys.executable, "-m", "hcpn_cli", *words]
        done = subprocess.run(line, text=True, **streams)
    return done.returncode, done.stderr


@pytest.mark.parametrize(("formula", "status"), [("EF dead", 0), ("AG not dead", 1)])
def test_a_verdict_keeps_its_status_when_nobody_reads_it(formula, status):
    assert run(["check", "net.pnml", formula], stdout="unread") == (status, "")


def test_a_result_that_cannot_be_written_is_one_line_and_no_verdict():
    complaint = "error: cannot write the output: No space left on device\n"
    assert run(["check", "net.pnml", "AG not dead"], stdout="full") == (2, complaint)


@pytest.mark.parametrize("fate", ["unread", "full", "closed"])
@pytest.mark.parametrize("words", [["verify", "absent.pnml"], ["verify", "--no-such-option"]], ids=["input", "usage"])
def test_an_error_keeps_its_status_when_it_cannot_be_told(words, fate):
    assert run(words, stderr=fate)[0] == 2


@pytest.mark.parametrize("fate", ["unread", "full"])
def test_help_that_cannot_be_written_is_no_violation(fate):
    status, errors = run(["--help"], stdout=fate)
    assert (status, "Traceback" in errors) == (2, False)


def test_closed_streams_change_nothing():
    assert run(["explore", "net.pnml"], stdout="closed", stderr="closed")[0] == 0


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (EOFError(), 3),
        (typer.Abort(), 3),
        (typer.Exit(1), 3),
        (SystemExit(1), 3),
        (SystemExit("a library gave up"), 3),
        (MemoryError(), 3),
        (RecursionError(), 3),
        (KeyboardInterrupt(), 130),
    ],
    ids=repr,
)
def test_nothing_that_is_raised_passes_for_a_violation(command, monkeypatch, error, status):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("verification.verify", fail)
    assert command("verify net.pnml")[0] == status
