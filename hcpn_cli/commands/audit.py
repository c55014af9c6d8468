"""`hcpn audit`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hcpn.support.files import check_destination
from hcpn_cli.commands.options import AllowPickle, Categories, File, Json, Threshold
from hcpn_cli.commands.verify import Model
from hcpn_cli.inputs import Mark, open_pair
from hcpn_cli.terminal import conclude, tell


def audit(
    file: File,
    requirements: Annotated[Path, Argument(metavar="REQUIREMENTS", help="A TOML file.", show_default=False)],
    output: Annotated[Path | None, Option("-o", "--output", help="The report: an .html file, or .json.")] = None,
    model: Model = None,
    timeout: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="For each requirement that has no timeout of its own.")
    ] = None,
    n_jobs: Annotated[int, Option(metavar="N", help="The requirements or rows at once; -1 for one a core.")] = -1,
    json: Json = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Verify, and check each requirement of a file."""
    from verification.auditing.auditor import audit_against
    from verification.auditing.requirements import Requirements
    from verification.report.report import REPORT_SUFFIXES
    from verification.verifier import with_files

    wanted = Requirements(requirements, threshold)
    if output:
        check_destination(output, [file, model, *wanted.paths], REPORT_SUFFIXES)
    net, compared = open_pair(file, model, Mark(), False, categories, wanted.threshold, allow_pickle)
    result = audit_against(wanted, net, compared, timeout, n_jobs, allow_pickle)
    result = replace(result, structure=with_files(result.structure, file, model))
    if output:
        result.save(output)
        tell(f"Wrote {output}")
    conclude(result, json)
