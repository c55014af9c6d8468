"""`verify`: choose the scope, and hand the net to the method for it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from boosting import Ensemble, to_net
from boosting.compiler.signature import Features
from boosting.compiler.sources import as_net, opened, refuse_override
from boosting.model.ensemble import Label
from boosting.model.thresholds import with_cutoff
from boosting.readers.given_labels import read_like
from boosting.readers.offers import Unlabelled, offering
from hcpn import LimitError, ModelError, Net
from hcpn.net.categories import declared_list
from hcpn.net.intakes import Intake
from hcpn.net.traits import Trait, inexact, obstacle_in
from hcpn.semantics.timed_states import STATE_TRAITS
from hcpn.stages.roles import Roles
from hcpn.support.arguments import check_count, check_timeout
from hcpn.support.budget import Undecided
from hcpn.support.collector import paused_collector
from verification.certificate.eligibility import with_certifiability
from verification.conformance.comparison import compare_with_model
from verification.conformance.matching import MATCHES_MODEL
from verification.counterexamples.verdicts import Verdict, Verdicts
from verification.proof.prover import NET_PROPERTIES, STAGE_PROPERTIES, prove
from verification.proof.subject import Subject
from verification.report.report import Report
from verification.results.provenance import Provenance, libraries_of, source_file
from verification.statespace.verdicts import judge_initial_marking

DEFAULT_MAX_STATES = 200_000


@paused_collector()
def verify(
    net: object,
    model: object = None,
    *,
    threshold: float | None = None,
    input_place: str | None = None,
    output_place: str | None = None,
    max_states: int = DEFAULT_MAX_STATES,
    timeout: float = 60.0,
) -> Report:
    """Prove a net's properties for every input, or refute them with counterexamples that replay.

    `net` is a net, a model, or the path of either. With a model there or as `model`, the report also says whether
    the net is that model. A net without an input is checked from its initial marking. `max_states` bounds the
    search, and `timeout` the seconds given to z3 or to a state space; what they cut short is `unknown`.
    `threshold` is given to each model, as by `boosting.to_net`. A net keeps its own decision.

    >>> from boosting import Channel, Ensemble, Rule
    >>> rules = [Rule([("x", "<=", 3.0)], 2.4), Rule([("x", ">", 4.0)], -1.8)]
    >>> verify(Ensemble(["x"], [Channel(0.0, [rules])]))["rules_exhaustive"].counterexample.input
    {'x': 4.0}
    """
    check_count("max_states", max_states)
    check_timeout(timeout)
    given = net, model
    source, model = map(opened, given)
    file, model_file = map(source_file, given)
    if model is None and not isinstance(source, Net):
        model = source
    labels = {} if model is None else declared_categories(source)
    ensemble = None if model is None else read_like(model, labels)
    libraries, is_own_model = libraries_of(source) | libraries_of(model), source is model
    model = ensemble if isinstance(model, Unlabelled) else model  # which has no library to probe
    if threshold is not None:
        if ensemble is None:
            raise ModelError("a threshold is for a model, and this is a net already: compile the model anew with it")
        ensemble = with_cutoff(ensemble, threshold)
        model = _with_fixed_threshold(model, ensemble, threshold)
    net = to_net(ensemble) if is_own_model else _net_of(source, threshold)

    options: dict[str, Any] = {
        "input_place": input_place,
        "output_place": output_place,
        "max_states": max_states,
        "timeout": timeout,
    } | ({} if threshold is None else {"threshold": float(threshold)})
    provenance = Provenance(file, model_file, ensemble, libraries, options)
    roles = Roles.of(net.flat, input_place, output_place)
    with offering(labels):  # the probe may read a part of the model again
        verdicts = _judge(net, roles, model, ensemble, max_states, timeout)
    return Report(**vars(with_certifiability(verdicts, roles)), _provenance=provenance)


def with_files(report: Report, file: object, model_file: object) -> Report:
    """For a caller that opened the files itself. What is no path is left out."""
    provenance = replace(report._provenance, file=source_file(file), model_file=source_file(model_file))
    return replace(report, _provenance=provenance)


def _net_of(source: object, threshold: float | None) -> Net:
    if threshold is None or isinstance(source, Net):
        return as_net(source, set(Trait))  # a trait that cannot be treated makes the verdicts unknown
    refuse_override(source)
    return to_net(source, threshold=threshold)


def _with_fixed_threshold(model: object, ensemble: Ensemble, threshold: float) -> object:
    """An estimator under scikit-learn's own wrapper, which the probe can call. Any other model is its ensemble."""
    if not hasattr(model, "predict_proba"):
        refuse_override(model)
        return ensemble
    from boosting.readers.thresholds import fixed_threshold

    return fixed_threshold(model, threshold)


def declared_categories(source: object) -> dict[str, Sequence[Label]]:
    """The categories of each of a net's features, which the model that it is compared with may lack."""
    with suppress(ModelError):  # a net without features gets its verdict later
        if isinstance(source, Net) and declared_list(source, "takes_unseen"):
            schema = Features.of(source).schema
            return {name: schema.intakes.get(name, Intake()).categories for name in schema.features}
    return {}


def _judge(
    net: Net, roles: Roles, model: object, ensemble: Ensemble | None, max_states: int, timeout: float
) -> Verdicts:
    try:
        if roles.input.place is not None:
            if trait := obstacle_in(net):
                raise Undecided(f"{inexact(trait)} for every input")
            proof = prove(Subject(net, roles), max_states, timeout)
            if ensemble is not None:
                compare_with_model(proof, model, ensemble, max_states, timeout)
            return proof.verdicts(with_accumulators=ensemble is not None)
        if roles.input.doubt and not obstacle_in(net, STATE_TRAITS):  # else naming an input would not help
            raise Undecided(roles.input.doubt)
        if ensemble is not None:
            raise Undecided("a model was given, but no input place was found: name it with input_place")
    except (Undecided, LimitError) as obstacle:
        return _undecided(net, ensemble, str(obstacle))
    if trait := obstacle_in(net, STATE_TRAITS):
        unknown = (Verdict(name, "unknown", "not checked", reason=inexact(trait)) for name in NET_PROPERTIES)
        return Verdicts("initial marking", tuple(unknown), net)
    return judge_initial_marking(net, roles.output, max_states, timeout)


def _undecided(net: Net, ensemble: Ensemble | None, reason: str) -> Verdicts:
    names = [*STAGE_PROPERTIES, *NET_PROPERTIES, *([MATCHES_MODEL] if ensemble else [])]
    return Verdicts("all inputs", tuple(Verdict(name, "unknown", "not checked", reason=reason) for name in names), net)
