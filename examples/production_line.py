"""A production line in real time: parts arrive at random, two lathes turn them, and a tenth must be turned again."""

import hcpn
from hcpn import random

#: A part is the time at which it arrived.
PART, TICK = hcpn.Real("PART", timed=True), hcpn.Unit("TICK", timed=True)
part, minutes = hcpn.Variable("part", PART), hcpn.Variable("minutes", hcpn.REAL)
passed = hcpn.Variable("passed", hcpn.INT)
busy = hcpn.Reference("busy", 0.0)
now = hcpn.time(hcpn.REAL)


def production_line(lathes: int = 2) -> hcpn.Net:
    builder = hcpn.Builder()
    line = builder.module("Line")
    due, idle = line.place("due", TICK, ()), line.place("idle", TICK, [(), *[hcpn.stamped((), 30)] * (lathes - 1)])
    waiting, turned = line.place("waiting", PART), line.place("turned", PART)
    lead_times = line.place("lead times", hcpn.REAL)
    line.transition(
        "arrive", inputs={due: ()}, outputs={due: hcpn.delayed((), random.exponential(1 / 5)), waiting: now}
    )
    line.transition(
        "turn",
        inputs={waiting: part, idle: ()},
        code={minutes: random.uniform(4, 9), busy: busy.value + minutes},
        delay=minutes,
        outputs={turned: part, idle: ()},
    )
    line.transition(
        "inspect",
        inputs={turned: part},
        code={passed: random.bernoulli(0.9)},
        outputs={lead_times: hcpn.times(passed, now - part), waiting: hcpn.times(1 - passed, part)},
    )
    return builder.build()


if __name__ == "__main__":
    net = hcpn.with_monitor(production_line(), "Waiting", size="waiting")
    net = hcpn.with_monitor(net, "Lead time", observe=now - part, on="inspect", when=passed == 1)
    run = hcpn.simulate(hcpn.with_monitor(net, "Service", stop_when=busy.value > 600.0, on="turn"))
    print(f"The lathes are due for service after {run.time:.0f} minutes.\n{run.monitors}")
