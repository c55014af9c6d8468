"""`hcpn labels`, `range`, `monotone` and `fair`: the questions about a region of inputs."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from hcpn_cli.commands.options import AllowPickle, Categories, Domain, File, Json, Probability, Threshold, Tolerance
from hcpn_cli.inputs import open_file
from hcpn_cli.terminal import conclude

Where = Annotated[
    str | None, Option(metavar="REGION", help='Such as "age >= 65 and dose < 2". By default, every input.')
]
Missing = Annotated[bool, Option(help="Whether inputs with a missing value count, where the net takes them.")]
Label = Annotated[str | None, Option(metavar="CLASS", help="The class whose score or probability is meant.")]
Timeout = Annotated[float, Option(min=0, metavar="SECONDS", help="Give up a search after this long.")]


def labels(
    file: File,
    where: Where = None,
    never: Annotated[str | None, Option(metavar="CLASS", help="Prove that no input gets this label.")] = None,
    domain: Domain = None,
    missing: Missing = True,
    timeout: Timeout = 60.0,
    json: Json = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """List the labels that the inputs of a region get, with an example of each."""
    import verification

    net = open_file(file, categories, threshold, allow_pickle)
    if never is None:
        conclude(verification.reachable_labels(net, where, domain=domain, missing=missing, timeout=timeout), json)
    conclude(verification.never(net, never, where, domain=domain, missing=missing, timeout=timeout), json)


def score_range(
    file: File,
    where: Where = None,
    label: Label = None,
    probability: Probability = False,
    domain: Domain = None,
    missing: Missing = True,
    timeout: Timeout = 60.0,
    json: Json = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Find the least and the greatest raw score, or probability, in a region."""
    import verification

    net = open_file(file, categories, threshold, allow_pickle)
    ask = partial(verification.score_range, domain=domain, missing=missing, timeout=timeout)
    conclude(ask(net, where, label=label, probability=probability), json)


def monotone(
    file: File,
    feature: Annotated[str, Argument(metavar="FEATURE", show_default=False)],
    increasing: Annotated[bool, Option("--increasing/--decreasing", help="The way that the score may go.")] = True,
    where: Where = None,
    label: Label = None,
    probability: Probability = False,
    domain: Domain = None,
    missing: Missing = True,
    timeout: Timeout = 60.0,
    json: Json = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Prove that the raw score, or probability, goes only one way as a feature rises, within the region."""
    import verification

    net = open_file(file, categories, threshold, allow_pickle)
    ask = partial(verification.monotone, increasing=increasing, domain=domain, missing=missing, timeout=timeout)
    conclude(ask(net, feature, where, label=label, probability=probability), json)


def fair(
    file: File,
    features: Annotated[list[str], Argument(metavar="FEATURE...", show_default=False)],
    tolerance: Tolerance = None,
    probability: Probability = False,
    where: Where = None,
    domain: Domain = None,
    missing: Missing = True,
    timeout: Timeout = 60.0,
    json: Json = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Prove that changing only these features within the region never changes the label."""
    import verification

    net = open_file(file, categories, threshold, allow_pickle)
    ask = partial(verification.fair, domain=domain, missing=missing, timeout=timeout)
    conclude(ask(net, features, where, tolerance=tolerance, probability=probability), json)
