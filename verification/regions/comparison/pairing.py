"""Which feature, and which class, of one version is which of the other. A doubt is refused."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from boosting.compiler.signature import Features
from boosting.model.naming import columns_for, pair
from boosting.model.rows import codes_of
from hcpn import ModelError
from hcpn.support.wording import abridged
from hcpn.terms.colours import Value
from verification.regions.options import label_among

SIDES = ("old", "new")


def paired_features(old: Features, new: Features) -> dict[str, tuple[str | None, str | None]]:
    """Return the features of both versions, the old one's first, each with the name that either has for it."""
    twins = _by_name(old.names, new.names) if old.has_names and new.has_names else _by_position(old, new)
    # LightGBM respells names, so the other version's are likelier to be those of the data.
    prefers_new = new.has_names and (not old.has_names or old.conventions == "lightgbm" != new.conventions)
    paired: dict[str, tuple[str | None, str | None]] = {
        twins.get(name, name) if prefers_new else name: (name, twins.get(name)) for name in old.names
    }
    taken = set(twins.values())
    return paired | {name: (None, name) for name in new.names if name not in taken}


def _by_name(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    forwards, backwards = pair(old, new), pair(new, old)
    twins = {
        old[ours]: new[found[0]]
        for ours, found in enumerate(forwards)
        if found and backwards[found[0]] == [ours]
        if len(found) == 1
    }
    taken = set(twins.values())
    spare = [name for name in new if name not in taken]
    for name in (name for name in old if name not in twins):
        if found := pair([name], spare)[0]:
            raise ModelError(
                f"the old version's {name!r} may or may not be the new one's {spare[found[0]]!r}, since other features "
                "are spelt much alike: give both the same names, with to_net(model, feature_names=...)"
            )
    if not twins:
        raise ModelError(
            f"the versions have no feature in common: the old one has {abridged(old)}, and the new one "
            f"{abridged(new)}. Give both the same names, with to_net(model, feature_names=...)"
        )
    return twins


def _by_position(old: Features, new: Features) -> dict[str, str]:
    """Pair features as a version without names would read a table of the other's."""
    side, unnamed, other = (1, new, old) if old.has_names else (0, old, new)
    if len(old.names) != len(new.names):
        raise ModelError(
            f"the {SIDES[side]} version has no feature names, so features go by their order, but the old one has "
            f"{len(old.names)} and the new one {len(new.names)}: name them, with to_net(model, feature_names=...)"
        )
    columns = columns_for(unnamed.names, other.names, f"the {SIDES[1 - side]} version", unnamed.has_names).positions
    pairs = zip(unnamed.names, map(other.names.__getitem__, columns), strict=True)
    return {theirs: own for own, theirs in pairs} if side else dict(pairs)


def paired_classes(
    old: Sequence[Value], new: Sequence[Value], given: Mapping[Value, Value] | None
) -> dict[Value, Value]:
    """Return the new version's label for each old class that it has too.

    Labels are paired if they are equal, or if one is text that spells the other. One version may have further classes.
    If both do, as with 0, 1 and 1, 2, they may be the same classes under other labels.
    """
    if given is None:
        twins = {own: new[int(at)] for own, at in zip(old, codes_of(old, new), strict=True) if not math.isnan(at)}
        spelt = {old[int(at)]: own for own, at in zip(new, codes_of(new, old), strict=True) if not math.isnan(at)}
        twins = twins or spelt
    elif isinstance(given, Mapping):
        twins = {label_among(ours, old): label_among(theirs, new) for ours, theirs in given.items()}
        twins |= {own: own for own in old if own not in twins and own in new and own not in twins.values()}
    else:
        raise ModelError(f"classes is a dict from the old version's labels to the new one's, not {given!r}")
    if len(set(twins.values())) < len(twins) or len(twins) < min(len(old), len(new)):
        raise ModelError(
            f"the old version has the classes {abridged(map(repr, old))}, and the new one {abridged(map(repr, new))}: "
            "say which is which, one to one, with classes= (--classes)"
        )
    return twins
