"""Boosted trees as hierarchical coloured Petri nets."""

from boosting.ensemble import Channel, Ensemble, Rule
from boosting.loading import load
from boosting.prediction import predict, predict_proba, scores
from boosting.sources import to_net

__all__ = ["Channel", "Ensemble", "Rule", "load", "predict", "predict_proba", "scores", "to_net"]
