import sys

import pytest

from hcpn_cli.main import main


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
