"""`hcpn compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hcpn_cli.commands.options import AllowPickle, Domain, Json, Probability, Tolerance
from hcpn_cli.commands.regions import Missing, Timeout, Where
from hcpn_cli.inputs import open_file
from hcpn_cli.samples import parse_classes
from hcpn_cli.terminal import conclude

_Labels = Annotated[
    list[str] | None, Option(metavar="FEATURE=A,B", help="The labels that this version lacks. May be repeated.")
]
_Cutoff = Annotated[float | None, Option(metavar="P", help="This version's threshold on the second class.")]


def compare(
    old: Annotated[Path, Argument(metavar="OLD", help="A net or a model.", show_default=False)],
    new: Annotated[Path, Argument(metavar="NEW", help="Another, of any library.", show_default=False)],
    where: Where = None,
    domain: Domain = None,
    tolerance: Tolerance = None,
    probability: Probability = False,
    classes: Annotated[
        str | None, Option(metavar="OLD=NEW,...", help="Which class is which, where they are spelt otherwise.")
    ] = None,
    missing: Missing = True,
    timeout: Timeout = 60.0,
    json: Json = False,
    categories: Annotated[
        list[str] | None, Option(metavar="FEATURE=A,B", help="The labels that both versions lack. May be repeated.")
    ] = None,
    old_categories: _Labels = None,
    new_categories: _Labels = None,
    threshold: Annotated[float | None, Option(metavar="P", help="The threshold of each that is given none.")] = None,
    old_threshold: _Cutoff = None,
    new_threshold: _Cutoff = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Prove that two versions of a model give the same labels, or show where they do not."""
    import verification

    pairs = None if classes is None else parse_classes(classes)
    one, other = (
        open_file(file, [*(categories or ()), *(labels or ())], threshold if cutoff is None else cutoff, allow_pickle)
        for file, labels, cutoff in ((old, old_categories, old_threshold), (new, new_categories, new_threshold))
    )
    answer = verification.compare(
        one,
        other,
        where,
        domain,
        tolerance=tolerance,
        probability=probability,
        classes=pairs,
        missing=missing,
        timeout=timeout,
    )
    conclude(answer, json)
