"""`hcpn demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hcpn_cli.process import Finished


def demo(
    output: Annotated[Path, Option("-o", "--output", help="The folder for the files.")] = Path("hcpn-demo"),
) -> None:
    """Train a model, prove and certify its net, catch a planted fault, and write the files and figures."""
    from hcpn_cli.demo import run_demo

    raise Finished(run_demo(output))
