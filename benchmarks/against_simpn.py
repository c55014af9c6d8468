"""An M/M/1 queue with monitors, beside SimPN and SimPy. Needs the `benchmark` extra.

Each tool measures the mean wait, the mean length of the queue, and the customers served. The two nets have the same
three transitions. The tools take turns, and the best CPU time of each is printed.
"""

import random
import time

import simpy
from measuring import machine
from simpn.reporters import Reporter
from simpn.simulator import SimProblem, SimToken

import hcpn

ARRIVALS, SERVICES, DURATION, ROUNDS = 0.8, 1.0, 50_000, 3


def ours():
    builder, now = hcpn.Builder(), hcpn.time(hcpn.REAL)
    page, tick = builder.module("Queue"), hcpn.Unit("TICK", timed=True)
    arrived = hcpn.Variable("arrived", hcpn.REAL)
    due, busy, idle = page.place("due", tick, ()), page.place("busy", tick), page.place("idle", hcpn.UNIT, ())
    waiting = page.place("waiting", hcpn.REAL)
    gap, service = hcpn.random.exponential(ARRIVALS), hcpn.random.exponential(SERVICES)
    page.transition("arrive", inputs={due: ()}, outputs={due: hcpn.delayed((), gap), waiting: now})
    page.transition("start", inputs={waiting: arrived, idle: ()}, outputs={busy: hcpn.delayed((), service)})
    page.transition("leave", inputs={busy: ()}, outputs={idle: ()})
    builder.monitor("Wait", observe=now - arrived, on="start")
    builder.monitor("Length", size=waiting)
    builder.monitor("Served", count="leave")
    monitors = hcpn.simulate(builder.build(), max_time=DURATION).monitors
    return monitors["Wait"].mean, monitors["Length"].mean, monitors["Served"].count


class Tally:
    """Only the sums that the three figures need."""

    def __init__(self):
        self.waited = self.area = self.clock = 0.0
        self.length = self.started = self.served = 0

    def arrive(self, now):
        self._change_length(now, 1)

    def start(self, now, arrived):
        self._change_length(now, -1)
        self.waited, self.started = self.waited + now - arrived, self.started + 1

    def _change_length(self, now, by):
        self.area += self.length * (now - self.clock)
        self.clock, self.length = now, self.length + by

    def figures(self):
        return self.waited / self.started, self.area / self.clock, self.served


class TallyReporter(Tally, Reporter):
    def callback(self, timed_binding):
        binding, now, event = timed_binding
        if event.get_id() == "arrive":
            self.arrive(now)
        elif event.get_id() == "start":
            self.start(now, binding[0][1].value)
        else:
            self.served += 1


def with_simpn():
    problem, tally = SimProblem(debugging=False), TallyReporter()
    due, waiting, idle, busy = map(problem.add_var, ("due", "waiting", "idle", "busy"))
    due.put(0)
    idle.put(0)

    def arrive(_):
        return [SimToken(0, delay=random.expovariate(ARRIVALS)), SimToken(problem.clock)]

    def start(_arrived, _server):
        return [SimToken(0, delay=random.expovariate(SERVICES))]

    def leave(_):
        return [SimToken(0)]

    problem.add_event([due], [due, waiting], arrive)
    problem.add_event([waiting, idle], [busy], start)
    problem.add_event([busy], [idle], leave)
    problem.simulate(DURATION, tally)
    return tally.figures()


def with_simpy():
    environment, tally = simpy.Environment(), Tally()
    server = simpy.Resource(environment)

    def customer():
        tally.arrive(arrived := environment.now)
        with server.request() as turn:
            yield turn
            tally.start(environment.now, arrived)
            yield environment.timeout(random.expovariate(SERVICES))
        tally.served += 1

    def source():
        while True:
            environment.process(customer())
            yield environment.timeout(random.expovariate(ARRIVALS))

    environment.process(source())
    environment.run(DURATION)
    return tally.figures()


def timed(job):
    random.seed(0)
    start = time.process_time()
    figures = job()
    return time.process_time() - start, figures


if __name__ == "__main__":
    print(machine())
    wait = ARRIVALS / SERVICES / (SERVICES - ARRIVALS)
    print(f"In theory the wait is {wait:.2f}, and the length {ARRIVALS * wait:.2f}.")
    jobs = {"hcpn": ours, "SimPN": with_simpn, "SimPy": with_simpy}
    rounds = [[timed(job) for job in jobs.values()] for _ in range(ROUNDS)]
    for name, (seconds, (wait, length, served)) in zip(jobs, map(min, zip(*rounds, strict=True)), strict=True):
        print(f"{name:6} {served / seconds:7,.0f} customers a second; wait {wait:.2f}, length {length:.2f}")
