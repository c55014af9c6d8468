"""A net reads data through the names, labels and conventions that it declares, so they must match a model's too."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from boosting import Ensemble
from boosting.model.labelling import labelled
from boosting.model.rows import Schema, are_words
from hcpn import ModelError
from verification.conformance.matching import MATCHES_MODEL
from verification.conformance.wiring import wire
from verification.proof.findings import Findings
from verification.proof.subject import Subject


def check_labels(subject: Subject, ensemble: Ensemble, findings: Findings) -> None:
    """No run of the net can show a difference, so there is no counterexample."""
    wiring = wire(subject, ensemble)
    names = dict(zip(wiring.input.paths, wiring.input.names, strict=True))
    if difference := _difference(wiring.input.schema, [names[path] for path in wiring.features], ensemble):
        findings.leave_unknown(MATCHES_MODEL, difference)


def _difference(net: Schema, names: Sequence[str], model: Ensemble) -> str | None:
    """Why the net and the model could read the same table differently. `names` are the net's for the model's."""
    declared = {feature: net.categories.get(name) for name, feature in zip(names, model.features, strict=True)}
    for name, feature in zip(names, model.features, strict=True):
        if net.intakes.get(name) != model.intakes.get(feature):
            return f"the net does not declare which raw values {feature} takes as the model does"
    # A net may have labels that the model lacks. For a numeric feature they must be words, which the model refuses.
    known = {*model.categories, *(feature for each in model.unplaced for feature in each.features)}
    supplied = {feature: own for feature, own in declared.items() if own and (feature in known or are_words(own))}
    with suppress(ModelError):
        model = labelled(model, supplied) if any(not model.categories.get(feature) for feature in supplied) else model
    for feature, own in declared.items():
        theirs = model.categories.get(feature)
        if own != theirs and (own or theirs or model.has_names):  # a model that was fitted on codes has lost no labels
            return f"the net does not declare the categories of {feature} as the model does"
    if net.unplaced and list(net.unplaced) != [each.labels for each in model.unplaced]:
        return "the net declares categories that the model does not have"
    if net.conventions not in (None, model.conventions):
        return f"the net reads data by the conventions {net.conventions!r}, and the model by {model.conventions!r}"
    return None
