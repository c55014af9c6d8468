"""A net reads data through the names, labels and conventions that it declares, so they must match a model's too."""

from __future__ import annotations

from collections.abc import Sequence

from boosting import Ensemble
from boosting.ensemble import schema_of
from boosting.naming import moved
from boosting.rows import Schema, are_words
from boosting.signature import Features
from verification.conformance.matching import MATCHES_MODEL, wire
from verification.proof.findings import Findings
from verification.proof.subject import Subject


def check_labels(subject: Subject, ensemble: Ensemble, findings: Findings) -> None:
    """No run of the net can show a difference, so there is no counterexample."""
    wire(subject, ensemble)  # which gives up unless the net has as many features as the model
    if difference := _difference(Features.of(subject.net, subject.input).schema, schema_of(ensemble)):
        findings.doubt(MATCHES_MODEL, difference)


def _difference(net: Schema, model: Schema) -> str | None:
    """Why the net and the model could read the same table or array differently."""
    for name in moved(net.features, model.features) + moved(model.features, net.features):
        return f"the net has {name!r} at another position than the model, so they read an array differently"
    for name, feature in zip(net.features, model.features, strict=True):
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
