"""A net reads data through the names, labels and conventions that it declares, so they must match a model's too."""

from __future__ import annotations

from collections.abc import Sequence

from boosting import Ensemble
from boosting.ensemble import schema_of
from boosting.rows import Schema, are_words
from verification.conformance.matching import MATCHES_MODEL
from verification.conformance.wiring import wire
from verification.proof.findings import Findings
from verification.proof.subject import Subject


def check_labels(subject: Subject, ensemble: Ensemble, findings: Findings) -> None:
    """No run of the net can show a difference, so there is no counterexample."""
    wiring = wire(subject, ensemble)
    names = dict(zip(wiring.input.paths, wiring.input.names, strict=True))
    if difference := _difference(wiring.input.schema, [names[path] for path in wiring.features], schema_of(ensemble)):
        findings.doubt(MATCHES_MODEL, difference)


def _difference(net: Schema, names: Sequence[str], model: Schema) -> str | None:
    """Why the net and the model could read the same table differently. `names` are the net's for the model's."""
    for name, feature in zip(names, model.features, strict=True):
        if not _fit(net.categories.get(name), model.categories.get(feature), model):
            return f"the net does not declare the categories of {feature} as the model does"
    if net.conventions not in (None, model.conventions):
        return f"the net reads data by the conventions {net.conventions!r}, and the model by {model.conventions!r}"
    return None


def _fit(own: Sequence[object] | None, theirs: Sequence[object] | None, model: Schema) -> bool:
    """A net may have labels that the model lost. For a numeric feature it may have words, which the model refuses."""
    if theirs:
        return own == theirs
    if theirs is None:
        return own is None or (bool(own) and are_words(own))
    return own is not None or not model.has_names
