"""`matches_model`: the labels, a probe of the model's own predictions, and then the trees, stage by stage."""

from __future__ import annotations

from boosting import Ensemble
from boosting.compiler.sources import overridden
from hcpn import LimitError
from hcpn.support.budget import Budget, Undecided
from hcpn.terms.operators import Op
from hcpn.terms.traversal import subterms
from verification.conformance.labels import check_labels
from verification.conformance.matching import MATCHES_MODEL, Matching
from verification.conformance.probing import probe
from verification.proof.prover import Proof

MATCHING_METHOD = "stage-by-stage comparison"
_OTHER_MACHINES = "the last bit of an exponential decides it, except on x86-64 with glibc, AVX2 and no AVX-512"


def compare_with_model(proof: Proof, model: object, ensemble: Ensemble, max_states: int, timeout: float) -> None:
    """Add `matches_model` to the proof's properties, and check it."""
    subject, findings = proof.subject, proof.findings
    proof.methods[MATCHES_MODEL] = MATCHING_METHOD
    allowance = Budget(100 * ensemble.rule_count + 10 * max_states, "the comparison is too large: raise max_states")
    try:
        check_labels(subject, ensemble, findings)
        if model is not ensemble:
            proof.notes.append(probe(subject, model, ensemble, findings))
        elif ensemble.source:
            proof.notes.append(
                f"{MATCHES_MODEL} trusts that {ensemble.source} was read correctly. That was not probed: "
                "in Python, give the library's own object for that."
            )
        proof.notes += [f"{MATCHES_MODEL} leaves out the answer where {own}." for own in _exceptions(ensemble)]
        if not overridden(model):  # otherwise a net could rightly differ from the object's trees
            matching = Matching(subject, ensemble, proof.symbols, proof.solver, findings, allowance)
            matching.check(proof.obligations.ends, timeout)
    except (Undecided, LimitError) as obstacle:
        findings.leave_unknown(MATCHES_MODEL, str(obstacle))


def _exceptions(ensemble: Ensemble) -> list[str]:
    """The inputs on which the library may answer otherwise than the ensemble, as clauses."""
    steps = subterms([ensemble.decide.body] if ensemble.decide and ensemble.classes else [])
    return sorted(ensemble.exceptions) + [_OTHER_MACHINES] * any(step.op is Op.EXP for step in steps)
