"""The values of a requirement's keys, checked against a net so that a slip waits for no search."""

from __future__ import annotations

from typing import Any, get_args

from boosting.model.naming import position_of
from hcpn import ModelError
from hcpn.support.arguments import check_timeout, require_among, truth_of
from verification.auditing.limits import limit_of
from verification.regions.changes import Change
from verification.regions.domain import Domain
from verification.regions.nearest import Cost
from verification.regions.options import columns_of, label_among, sizes_of
from verification.regions.subject import Subject


def argument_for(key: str, value: Any, subject: Subject) -> Any:
    """Return what a key's value stands for."""
    match key:
        case "at_least" | "at_most":
            return limit_of(value, key)
        case "encoding" | "decimal":
            return text_of(value, key)
        case "exactly":
            if not (isinstance(value, list) and value):
                raise ModelError(f"exactly is a list of labels, not {value!r}")
            return [label_among(own, subject.classes) if subject.classes else own for own in value]
        case "domain":
            if not isinstance(value, dict):
                raise ModelError(f"a requirement's domain is a table by feature, not {value!r}")
            return Domain(value, subject.features)
    _check(key, value, subject)
    return value


def _check(key: str, value: Any, subject: Subject) -> None:
    """Raise the error that the question would raise for an argument."""
    match key:
        case "feature":
            position_of(value, subject.features.names)
        case "features":
            columns_of(value, subject.features.names)
        case "where":
            subject.region(value)
        case "eps" | "scale":
            sizes_of(value, subject.features, key)
        case "label" if subject.classes:
            label_among(value, subject.classes)
        case "cost":
            require_among(value, get_args(Cost), key)
        case "increasing" | "probability" | "missing":
            truth_of(value, key)
        case "tolerance":
            Change(value)
        case "timeout":
            check_timeout(value)


def text_of(value: object, key: str) -> str | None:
    if not isinstance(value, str | None):
        raise ModelError(f"{key} is text here, not {value!r}")
    return value
