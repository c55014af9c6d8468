"""The entry point: how the command ends, whatever happens."""

from __future__ import annotations

import io
import sys
import traceback
import warnings

from hcpn import HcpnError
from hcpn.progress import reporting_to
from hcpn_cli.commands import app
from hcpn_cli.terminal import Exit, progress_bar, tell


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
    try:
        with reporting_to(progress_bar):
            app(prog_name="hcpn")
    except HcpnError as error:
        tell("error: " + " ".join(str(error).splitlines()))
        sys.exit(Exit.BAD_INPUT)
    except Exception:  # Python's own status for a crash is 1, which here would say "violated"
        traceback.print_exc()
        tell("error: this is a fault in hcpn, and no verdict")
        sys.exit(Exit.UNKNOWN)
