"""Reading the members of a model, each as an `Ensemble` over the features of the whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array

from boosting.model.ensemble import Channel, Ensemble, renamed, schema_of
from boosting.model.naming import default_feature_names
from boosting.model.rules import Rule
from boosting.model.scoring import final_scores
from boosting.model.substitution import substituted
from boosting.readers import outputs, reader_for
from boosting.readers.features import estimator_features, has_names
from boosting.readers.fused import Fused
from boosting.readers.refusals import checked_columns, damaged
from hcpn.boxes.predicates import Predicates
from hcpn.net.intakes import Intake
from hcpn.support.arrays import Indices, Reals
from hcpn.support.errors import ModelError

#: Fitted on one class, these give it the probability 1.
_UNANIMOUS = (DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier, AdaBoostClassifier)


class Member(NamedTuple):
    estimator: Any
    #: Over the estimator's own features.
    own: Ensemble
    #: Over the features of the whole model.
    ensemble: Ensemble
    #: The columns that the estimator gets, as an array. None if it gets the user's table as it is.
    columns: Indices | None = None

    def table(self, table: Any) -> Any:
        """The estimator's own input, from that of the whole model."""
        if self.columns is None:
            return table
        return check_array(table, accept_sparse="csr", dtype=None, ensure_all_finite=False)[:, self.columns]

    def scores(self, table: Any) -> Reals:
        """The library's scores for the channels of this member."""
        if _is_unanimous(self.estimator):
            return np.array(np.eye(len(self.own.channels))[self.estimator.predict(self.table(table))])
        return reader_for(self.estimator).predictions(self.estimator, self.table(table))[0]

    def fused(self, table: Any) -> Fused:
        """The scores of this member in a build of its library that fuses multiply and add."""
        given = self.table(table)
        rows = schema_of(self.own).rows(given) if hasattr(given, "columns") or given.dtype == object else given
        is_read = not _is_unanimous(self.estimator)
        found = reader_for(self.estimator).fused(self.estimator, self.own, rows) if is_read else None
        return found or Fused(final_scores(self.own, rows), 0.0)

    def empty_frame(self) -> Any:
        """A frame without rows, which has the names and dtypes that this member takes. None if it does not say."""
        frame_of = reader_for(self.estimator).framer(self.estimator, self.own) if self.own.has_names else None
        return frame_of and frame_of(np.zeros((0, len(self.own.features))))


class Reading(NamedTuple):
    ensemble: Ensemble
    members: Sequence[Member]
    #: The library's scores for a table. None if they are those of the members, side by side.
    scores_of: Callable[[Any], Reals] | None = None


def members_on_columns(model: Any, columns: Sequence[Any], *, takes_missing: bool) -> list[Member]:
    """The members of a model that gives each an array of some of its columns, perhaps with repeats."""
    if len(columns) != len(model.estimators_):
        raise damaged("it does not have a list of features for each member")
    features, members = tuple(estimator_features(model)), []
    for number, (estimator, own) in enumerate(zip(model.estimators_, columns, strict=True)):
        with _naming(f"member {number}", model):
            if _is_unanimous(estimator) and len(model.classes_) > 1:
                ensemble = _constant(estimator.classes_[0], len(model.classes_), len(own))
            else:
                ensemble = reader_for(estimator).read(estimator)
            positions = checked_columns(own, len(ensemble.features), len(features))
            members.append(Member(estimator, ensemble, ensemble, positions))
    has_labels = any(own.ensemble.categories or own.ensemble.intakes for own in members)
    widened = partial(_widened, features, has_names(model), takes_missing, has_labels)
    return [member._replace(ensemble=widened(member)) for member in members]


def members_on_tables(model: Any, names: Sequence[str]) -> list[Member]:
    """The members of a model that gives each the user's table. `names` are for messages."""
    members = []
    for name, estimator in zip(names, model.estimators_, strict=True):
        with _naming(f"the member {name!r}", model):
            own = reader_for(estimator).read(estimator)
            members.append(Member(estimator, own, own))
    named = by_knowledge(members)[0].own
    for name, member in zip(names, members, strict=True):
        own = member.ensemble
        has_other_names = own.has_names and _unspaced(own.features) != _unspaced(named.features)
        if has_other_names or len(own.features) != len(named.features):
            raise ModelError(f"the member {name!r} of this {type(model).__name__} was fitted on other columns")
    return [own._replace(ensemble=_named_as(named, own.ensemble)) for own in members]


def by_knowledge(members: Sequence[Member]) -> list[Member]:
    """The members, from those that know the names of the columns, with the spaces that LightGBM replaces."""
    return sorted(members, key=lambda member: (not member.own.has_names, member.own.conventions == "lightgbm"))


@contextmanager
def _naming(member: str, model: object) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        error.args = (f"in {member} of this {type(model).__name__}: {error}",)  # a caller may look for its type
        raise


def _unspaced(features: Sequence[str]) -> list[str]:
    return [feature.replace(" ", "_") for feature in features]


def _named_as(named: Ensemble, ensemble: Ensemble) -> Ensemble:
    is_alike = (ensemble.features, ensemble.has_names) == (named.features, named.has_names)
    return ensemble if is_alike else renamed(ensemble, named.features)


def _is_unanimous(estimator: Any) -> bool:
    """Whether a member's sample had just one class. No `Ensemble` can say that, so it is not read."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return isinstance(estimator, _UNANIMOUS) and len(getattr(estimator, "classes_", ())) == 1


def _constant(label: int, class_count: int, feature_count: int) -> Ensemble:
    """A classifier that is always sure of one of the classes 0, 1, ..., and looks at no feature."""
    features = default_feature_names(feature_count)
    return Ensemble(
        features,
        [Channel(0.0, [[Rule([], float(own == label))]]) for own in range(class_count)],
        classes=range(class_count),
        joint=True,
        probability=outputs.independent_probabilities(outputs.identity, class_count),
    )


def _widened(
    features: Sequence[str], are_named: bool, takes_missing: bool, has_labels: bool, member: Member
) -> Ensemble:
    """A member's ensemble over all the features. It takes any value for those that it does not get."""
    own, columns = member.ensemble, member.columns
    assert columns is not None
    pairs = [] if _is_unanimous(member.estimator) else zip(own.features, columns.tolist(), strict=True)
    used = {old: features[column] for old, column in pairs if not own.intakes.get(old, Intake()).is_ignored}
    readings = {(new, own.categories.get(old), own.intakes.get(old, Intake())) for old, new in used.items()}
    if own.unplaced or len(readings) > len(set(used.values())):
        raise ModelError("a member gets one column twice, and reads its categories in two ways")
    ignored = dict.fromkeys(features if has_labels else (), Intake(is_ignored=True))
    optional = set(own.may_be_missing)
    required = {new for old, new in used.items() if old not in optional} if takes_missing else set(features)

    def preimage(predicates: Predicates) -> Predicates:
        return replace(predicates, axis=columns[predicates.axis].astype(np.int32))

    return substituted(
        own,
        preimage,
        features,
        [feature for feature in features if feature not in required],
        has_names=are_named,
        categories={new: labels for new, labels, _ in readings if labels is not None},
        intakes=ignored | {new: intake for new, _, intake in readings if has_labels},
    )
