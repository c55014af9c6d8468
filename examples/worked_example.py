"""The paper's worked example: two stages built by hand, then a third, on the input (2.0, 7.0)."""

import math

import boosting
import hcpn
import verification
from boosting import Channel, Ensemble, Rule

STAGES = [
    [Rule([("x1", "<=", 3.0)], 2.4), Rule([("x1", ">", 3.0)], -1.8)],
    [Rule([("x2", "<=", 5.0)], 1.5), Rule([("x2", ">", 5.0)], -0.9)],
    [
        Rule([("x1", "<=", 4.0), ("x2", ">", 6.0)], 1.2),
        Rule([("x1", "<=", 4.0), ("x2", "<=", 6.0)], -0.5),
        Rule([("x1", ">", 4.0)], -1.0),
    ],
]
ROW = (2.0, 7.0)


def worked_example(stage_count: int) -> Ensemble:
    start = math.log(0.6 / 0.4)  # 60% of the training rows are positive
    return Ensemble(["x1", "x2"], [Channel(start, STAGES[:stage_count])], learning_rate=0.1, classes=[0, 1])


def running_scores(net: hcpn.Net) -> list[float]:
    trace = hcpn.simulate(net)
    accumulator = "t_ch_1/P_accum"
    contents = [trace.initial[accumulator], *(step.changes.get(accumulator, ()) for step in trace.steps)]
    return [score for tokens in contents for score in tokens]


if __name__ == "__main__":
    for stage_count in (2, 3):
        net = boosting.to_net(worked_example(stage_count), sample=ROW)
        print(f"K = {stage_count}:", " -> ".join(f"{score:.4f}" for score in running_scores(net)))
        print(f"  p = {boosting.predict_proba(net, [ROW])[0, 1]:.4f}, label {boosting.predict(net, [ROW])[0]}")
        print(f"  {verification.verify(net).status} for every input")
