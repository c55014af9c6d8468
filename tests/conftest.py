import gc
import io
import signal
import sys
from contextlib import redirect_stderr
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hcpn.jit.compilers import announce_once
from hcpn_cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compiling_is_announced():
    """So that the notice of a cold cache does not turn up in the standard error of whichever test compiles first."""
    with redirect_stderr(io.StringIO()):
        announce_once()


@pytest.fixture(scope="session", autouse=True)
def fewer_collections():
    """The libraries and the collected tests never die, and each full collection would scan them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared():
    """Reference material that cannot be redistributed, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference material is not beside this checkout")
    return folder


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives its exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["hcpn", *line.split(), *more])
        monkeypatch.setattr("warnings.showwarning", None)  # restored afterwards, since the command sets its own
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def ctrl_c():
    """Python's own handler, which a process that was started in the background lacks."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
