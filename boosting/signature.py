"""What makes a net self-contained: ordinary declarations of its features, categories, classes and probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hcpn
from boosting import activation
from boosting.ensemble import Ensemble
from boosting.rows import as_row, as_rows
from hcpn import Function, ModelError, Net, Term, Variable
from hcpn.categories import Labels, declare_labels, declared_labels
from hcpn.colours import Composite, Value
from hcpn.flattening import FlatPlace, abridged
from hcpn.optional import OptionalReal, is_numeric, number_in, optional_real
from hcpn.structure import roles

#: The version of the declarations below. A change to their names or meaning needs a new one.
FORMAT_VERSION = 1

#: The colour set of a feature that may be missing.
VALUE = hcpn.Union("VALUE", {"Num": hcpn.REAL, "Missing": None})


def input_colour(ensemble: Ensemble) -> hcpn.Record:
    """A record with a field for each feature."""
    optional = set(ensemble.may_be_missing)
    fields = _fields(ensemble)
    return hcpn.Record("VEC", {fields[f]: VALUE if f in optional else hcpn.REAL for f in ensemble.features})


def _fields(ensemble: Ensemble) -> dict[str, str]:
    """A field cannot be nameless, though a data frame's column can."""
    spare_name = "_" * (1 + max(map(len, ensemble.features)))
    return {feature: feature or spare_name for feature in ensemble.features}


def declarations(ensemble: Ensemble, scores: Sequence[Variable]) -> list[Term | Function]:
    fields = _fields(ensemble)
    declared: list[Term | Function] = [
        hcpn.val("format_version", FORMAT_VERSION),
        hcpn.val("feature_names", list(ensemble.features)),
        *(declare_labels(fields[feature], labels) for feature, labels in ensemble.categories.items()),
    ]
    if ensemble.classes is not None:
        declared.append(hcpn.val("classes", list(ensemble.classes)))
        declared.append(Function("probability", scores, activation.probabilities(ensemble, scores)))
    return declared


@dataclass(frozen=True)
class Features:
    """How a row of data becomes the input token: `names[i]` goes into the component `positions[i]`.

    `optionals[i]` describes that component if it may be missing. `categories` has the labels of a feature's codes,
    by its name.
    """

    place: FlatPlace
    names: tuple[str, ...]
    positions: tuple[int, ...]
    optionals: tuple[OptionalReal | None, ...]
    categories: Mapping[str, Labels] = field(hash=False)

    @classmethod
    def of(cls, net: Net, input_place: int | None = None) -> Features:
        """The numeric components of the input, under their declared names or else their field names."""
        version = net.function("format_version")
        if version and not version.parameters and version.apply() != FORMAT_VERSION:
            raise ModelError(
                f"the net has format version {version.apply()!r}, which this hcpn does not know: upgrade it"
            )
        if input_place is None:
            input_place = only_place(net, roles.input_candidates(net.flat), "input")
        place = net.flat.places[input_place]
        sort = place.colour.sort
        components = sort.components if isinstance(sort, Composite) else ()
        positions = tuple(position for position, part in enumerate(components) if is_numeric(part.sort))
        if not positions:
            raise ModelError(f"the input place {place.name} holds {place.colour}, not a record or product of features")
        declared = net.function("feature_names")
        if declared and not declared.parameters and declared.body.sort == hcpn.List("", hcpn.STRING):
            names = declared.apply()
        else:
            names = [sort.fields[p] if isinstance(sort, hcpn.Record) else f"x{p + 1}" for p in positions]
        if len(names) != len(positions):
            raise ModelError(
                f"the net declares {len(names)} feature_names, but {place.colour} has {len(positions)} reals"
            )
        optionals = tuple(optional_real(components[p].sort) for p in positions)
        fields = [sort.fields[p] for p in positions] if isinstance(sort, hcpn.Record) else names
        labels = net.cached(declared_labels)
        categories = {name: labels[own] for name, own in zip(names, fields, strict=True) if own in labels}
        return cls(place, tuple(names), positions, optionals, categories)

    @property
    def may_be_missing(self) -> tuple[str, ...]:
        return tuple(name for name, optional in zip(self.names, self.optionals, strict=True) if optional)

    def rows_from(self, data: Any) -> NDArray[np.float64]:
        return as_rows(data, self.names, may_be_missing=self.may_be_missing, categories=self.categories)

    def row_from(self, sample: Any) -> tuple[float, ...]:
        return as_row(sample, self.names, may_be_missing=self.may_be_missing, categories=self.categories)

    def token(self, row: Sequence[float]) -> Value:
        """The input token for a row. Components that are no features keep their initial values."""
        values = [o.colour_of(number) if o else number for o, number in zip(self.optionals, row, strict=True)]
        if len(self.positions) == len(self.place.colour.sort.parts):
            return tuple(values)
        if self.place.initial.size != 1:
            raise ModelError(f"{self.place.name} needs one initial token, for the components that are no features")
        components = list(next(iter(self.place.initial)))
        for position, value in zip(self.positions, values, strict=True):
            components[position] = value
        return tuple(components)

    def row(self, token: Value) -> list[float]:
        return [number_in(token[position]) for position in self.positions]


def only_place(net: Net, candidates: list[int], role: str) -> int:
    if len(candidates) != 1:
        found = abridged(net.flat.places[position].name for position in candidates)
        raise ModelError(f"the net needs exactly one {role} port in its top module; the candidates are: {found}")
    return candidates[0]


def probability_function(net: Net, score_count: int) -> Function:
    function = net.function("probability")
    if function is None:
        raise ModelError("the net declares no function `probability`; a regressor's net has none")
    if [parameter.sort for parameter in function.parameters] != [hcpn.REAL] * score_count:
        raise ModelError(f"the net's function `probability` does not take its {score_count} scores")
    return function
