"""Reading a model together with the labels that the user gives for its categories."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from boosting.model.ensemble import Ensemble, Label, renamed
from boosting.model.labelling import checked_lists, labelled
from boosting.model.naming import by_feature
from boosting.model.recoding import recoded
from boosting.readers import to_ensemble
from boosting.readers.features import has_preprocessing
from boosting.readers.offers import offering
from hcpn.net.intakes import Intake


def read_labelled(
    model: object, categories: Mapping[str, Sequence[Label]] | None, feature_names: Sequence[str] | None = None
) -> Ensemble:
    """A model's `Ensemble`, with these names for its features and these labels for their categories."""
    lists = checked_lists({} if categories is None else categories)
    with offering(lists) as offer:
        ensemble = to_ensemble(model)
    if feature_names is not None:
        ensemble = renamed(ensemble, feature_names)
    if not lists:
        return ensemble
    lists = by_feature(lists, ensemble.features, "categories")
    return labelled(*_with_all_labels(model, ensemble, lists)) if offer.is_taken else labelled(ensemble, lists)


def read_like(model: object, lists: Mapping[str, Sequence[Label]]) -> Ensemble:
    """A model's `Ensemble`, with a net's labels if it needs any. `lists` has an item for each of the net's features."""
    with offering(lists) as offer:
        ensemble = to_ensemble(model)
    if not offer.is_taken:
        return ensemble
    if set(lists) != set(ensemble.features):  # the net has other names for them
        lists = dict(zip(ensemble.features, lists.values(), strict=False))
    return _with_all_labels(model, ensemble, lists)[0]


def _with_all_labels(
    model: object, ensemble: Ensemble, lists: Mapping[str, Sequence[Label]]
) -> tuple[Ensemble, dict[str, Sequence[Label]]]:
    """Add the labels that a model was offered and treats as unseen, so that questions can name them.

    The second result has the lists of the other features.
    """
    intakes = {f: wider for f, own in lists.items() if (wider := _widened(ensemble.intakes.get(f, Intake()), own))}
    if has_preprocessing(model):  # which may fill the gaps of a column that no tree tests
        unused = [feature for feature in intakes if ensemble.intakes[feature].is_ignored]
        intakes |= {feature: replace(intakes[feature], none="missing") for feature in unused}
        ensemble = replace(ensemble, may_be_missing=[*ensemble.may_be_missing, *unused])
    return recoded(ensemble, intakes), {feature: own for feature, own in lists.items() if feature not in intakes}


def _widened(intake: Intake, labels: Sequence[Label]) -> Intake | None:
    """Text keeps the order in which it is given. None if the labels do not fit."""
    categories = list(dict.fromkeys([*labels, *intake.categories]))
    if not (labels and (intake.takes_unseen or intake.is_ignored)) or len(set(map(type, categories))) > 1:
        return None
    ordered = tuple(categories if isinstance(labels[0], str) else sorted(categories))
    return (
        Intake(ordered, takes_unseen=True, none="refused") if intake.is_ignored else replace(intake, categories=ordered)
    )
