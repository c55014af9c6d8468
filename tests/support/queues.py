"""A queue with one server, whose runs are known by hand or by theory."""

import hcpn


def queue(arrivals, service, real_time=False, **more):
    """A builder. `arrivals` is the marking of the jobs to come, and `service` a delay."""
    builder = hcpn.Builder(real_time=real_time)
    builder.declare(
        f"""colset CLOCK = {"real" if real_time else "int"}; colset NO = int timed; colset IDLE = unit timed;
        colset JOB = record id : INT * since : CLOCK timed; colset JOBS = list JOB;
        var n : NO; var job : JOB; var jobs : JOBS;"""
    )
    page = builder.module("Desk")
    due, line = page.place("due", "NO", arrivals), page.place("line", "JOBS", "[]")
    idle, busy, done = page.place("idle", "IDLE", "()"), page.place("busy", "JOB"), page.place("done", "INT")
    joined = {line: "jobs ^^ [{id = n, since = time ()}]"} | ({due: more["then"]} if more else {})
    page.transition("arrive", inputs={due: "n", line: "jobs"}, outputs=joined)
    page.transition(
        "serve", inputs={line: "job :: jobs", idle: "()"}, outputs={line: "jobs", busy: "job"}, delay=service
    )
    page.transition("leave", inputs={busy: "job"}, outputs={idle: "()", done: "#id job"})
    return builder


def three_jobs():
    """They arrive at 1, 2 and 3, are served at 1, 5 and 9, and leave at 5, 9 and 13."""
    return queue("1`1@1 +++ 1`2@2 +++ 1`3@3", 4)


def mm1():
    """Poisson arrivals at the rate 0.5, and exponential service at the rate 1."""
    builder = queue("1`1", "exponential 1.0", real_time=True, then="(n + 1) @++ exponential 0.5")
    builder.monitor("Queue", length="line")
    builder.monitor("Busy", size="busy")
    builder.monitor("Wait", observe="time () - #since job", on="serve")
    builder.monitor("Served", count="leave")
    return builder.build()
