"""Finding the labels of CatBoost's categorical features, of which a model keeps only hashes.

The candidates are the user's labels, those of a file that was saved with a pool, the small integers and the empty text.
Each hash in the model must be explained by a candidate. Then any other label is unseen, unless hashes collide.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boosting.model.ensemble import Label
from boosting.readers.catboost.counters import Table
from boosting.readers.catboost.hashing import combination_weights, label_hash, label_text
from boosting.readers.catboost.schema import Element, Features
from boosting.readers.offers import MissingLabels, take_offer
from hcpn.net.intakes import Intake
from hcpn.support.arrays import Flags
from hcpn.support.wording import abridged

#: The most sums to try in explaining the keys of one table.
MAX_TRIALS = 2**24
#: The integers that are tried unasked. They include the codes of an encoder, which a user does not know.
_LEAST_INTEGER, _INTEGERS = -10, 1000
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Categories(NamedTuple):
    #: For each categorical feature, how its column is read.
    intakes: list[Intake]
    #: For each, the hash of each of its intake's categories.
    hashes: list[list[int]]
    #: For each table, a row for each key, with each element's value: the hash of a label, or 0 or 1.
    values: dict[str, NDArray[np.int64]]


def categories_of(info: Features, tables: Mapping[str, Table], names: Sequence[str]) -> Categories:
    """Explain a model's hashes by labels, or raise `MissingLabels`. `names` are the categorical features'."""
    offer = take_offer()
    offered = {feature: set(map(label_hash, labels)) for feature, labels in offer.items()}
    stated = [*chain(*offer.values()), *(entry.value for entry in info.cat_features_hash or ())]
    most = max([_INTEGERS, *(len(table.keys) for table in tables.values() if len(table.elements) == 1)])
    labels: dict[int, list[Label]] = defaultdict(list)
    for label in chain(stated, range(_LEAST_INTEGER, most + 1), [""]):
        labels[label_hash(label)].append(label)

    known = [set(feature.values or ()) for feature in info.categorical_features]
    likely, every = set(map(label_hash, stated)), set(labels)
    lacking = {name for name, own in zip(names, known, strict=True) if own - every}
    values = {}
    # Tables of one feature go first, since they leave few candidates for the combinations.
    for identifier, table in sorted(tables.items(), key=lambda item: len(_wholes(item[1]))):
        features = _wholes(table)
        if lacking and len(features) > 1:
            break
        narrow = [known[feature] or offered.get(names[feature]) or every for feature in features]
        attempts = narrow, [known[feature] | likely for feature in features], [every] * len(features)
        values[identifier], is_found = _explained(table, attempts)
        if not is_found.all():
            lacking.update([names[own] for own in features if not known[own]] or [names[own] for own in features])
        for feature, column in zip(features, values[identifier][is_found].T, strict=False):
            known[feature].update(column.tolist())
    if lacking:
        raise MissingLabels(
            "CatBoost keeps only the hashes of its categories, and this model knows labels of "
            f"{abridged(repr(name) for name in names if name in lacking)} that were not given. Give every label of "
            "training, spelled as it was there, with boosting.to_net(model, categories=...) or --categories"
        )

    intakes = []
    for name, own in zip(names, known, strict=True):
        lists = (offer[feature] for feature in sorted(offer, key=name.__ne__) if own <= offered[feature])
        intakes.append(_intake([label for code in own for label in labels[code]], next(lists, ())))
    return Categories(intakes, [list(map(label_hash, intake.categories)) for intake in intakes], values)


def _intake(labels: Sequence[Label], given: Sequence[Label]) -> Intake:
    """CatBoost takes 7 and "7" alike, so labels get the type and order of a given list that has them all, if any."""
    if not labels:
        return Intake(is_ignored=True)
    texts, kind = set(map(label_text, labels)), type(given[0]) if given else int
    if kind is str or not all(map(_INTEGER.fullmatch, texts)):
        ordered: list[Label] = [text for text in dict.fromkeys([*given, *sorted(texts)]) if text in texts]
    else:
        ordered = sorted(kind(int(text)) for text in texts)
    return Intake(tuple(ordered), takes_unseen=True, none="refused")


def _wholes(table: Table) -> list[int]:
    """The categorical features whose labels are part of a table's keys."""
    return [element.cat_feature_index for element in table.elements if _is_whole(element)]


def _is_whole(element: Element) -> bool:
    return element.combination_element == "cat_feature_value"


def _explained(table: Table, attempts: Sequence[Sequence[set[int]]]) -> tuple[NDArray[np.int64], Flags]:
    """The values behind each key, and whether they were found. An attempt has candidates for each whole feature."""
    values, is_found = np.zeros((len(table.keys), len(table.elements)), np.int64), np.zeros(len(table.keys), np.bool_)
    for candidates in attempts:
        choices = [sorted(own) for own in candidates] + [[0, 1]] * (len(table.elements) - len(candidates))
        if len(rows := np.flatnonzero(~is_found)) and all(choices):
            values[rows], is_found[rows] = _met_in_the_middle(table.keys[rows], choices)
    return values, is_found


def _met_in_the_middle(keys: NDArray[np.uint64], choices: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], Flags]:
    """Find choices that sum to each key: list the sums of the first elements, and subtract those of the others."""
    sizes, values = list(map(len, choices)), np.zeros((len(keys), len(choices)), np.int64)
    trials, middle = min((math.prod(sizes[:n]) + len(keys) * math.prod(sizes[n:]), n) for n in range(len(sizes) + 1))
    if trials > MAX_TRIALS:
        return values, np.zeros(len(keys), np.bool_)
    weights = combination_weights(len(choices))
    terms = [np.array(own).astype(np.uint64) * np.uint64(weight) for own, weight in zip(choices, weights, strict=True)]
    firsts, others = _sums(terms[:middle]), _sums(terms[middle:])
    order, wanted = firsts.argsort(), keys[:, None] - others
    nearest = order.take(firsts[order].searchsorted(wanted), mode="clip")
    rows, columns = np.nonzero(firsts[nearest] == wanted)
    positions = np.unravel_index(nearest[rows, columns] * len(others) + columns, sizes)
    values[rows] = np.column_stack([np.array(own)[at] for own, at in zip(choices, positions, strict=True)])
    return values, np.isin(np.arange(len(keys)), rows)


def _sums(terms: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    """Every sum of one item of each array, modulo 2^64, with the last array's changing fastest."""
    sums = np.zeros(1, np.uint64)
    for own in terms:
        sums = (sums[:, None] + own).ravel()
    return sums
