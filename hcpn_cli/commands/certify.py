"""`hcpn certify`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hcpn_cli.commands.options import AllowPickle, Categories, Compact, File, Json, MaxStates, Sample, Threshold
from hcpn_cli.commands.verify import MAX_STATES, TIMEOUT, InputPlace, OutputPlace, Timeout
from hcpn_cli.inputs import Mark, open_net
from hcpn_cli.terminal import conclude


def certify(
    file: File,
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="The folder for the three files.")],
    input_place: InputPlace = None,
    output_place: OutputPlace = None,
    max_states: MaxStates = MAX_STATES,
    timeout: Timeout = TIMEOUT,
    json: Json = False,
    sample: Sample = None,
    compact: Compact = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Write a proof that can be checked without hcpn: the net, a certificate and check.py."""
    from boosting.compiler.sources import refuse_override
    from verification import certifier

    certifier.check_folder(output, file)
    net, model = open_net(file, Mark(sample), compact, categories, threshold, allow_pickle)
    if model is not None:
        refuse_override(model)
    result = certifier.certify(
        net, output, input_place=input_place, output_place=output_place, max_states=max_states, timeout=timeout
    )
    conclude(result, json)
