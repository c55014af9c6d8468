"""`simulate` beside the release 52ff1d0, which is taken from this repository's history.

Give it CPN Tools files. It adds a net that does not unfold, and one whose place holds more and more tokens.
Each figure is the best of three runs by CPU time, in a process that has only that version.
Then each net makes one long run in a new process, which includes loading the kernel, beside the longest run in Python.
"""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import hcpn

RELEASE, ROOT = "52ff1d0", Path(__file__).parent.parent
ROUNDS, STEPS, PILES = 3, 10_000, (200, 2_000, 200_000)
#: The release needs quadratic time and memory for a pile.
LARGEST_PILE_OF_THE_RELEASE = 2_000
#: The longest run that stays in Python, and one that does not.
LONG_RUNS = (999_999, 10_000_000)


def numbered_jobs():
    """Every job has a new number, so no binding occurs twice."""
    builder = hcpn.Builder()
    page = builder.module("Jobs")
    n, size, total = (hcpn.Variable(name, hcpn.INT) for name in ("n", "size", "total"))
    counter, done = page.place("counter", hcpn.INT, 0), page.place("done", hcpn.INT, 0)
    free, jobs = page.place("free", hcpn.UNIT, [()] * 5), page.place("jobs", hcpn.Product("JOB", [hcpn.INT] * 2))
    page.transition("make", inputs={counter: n, free: ()}, outputs={counter: n + 1, jobs: (n, n * n % 7)})
    page.transition(
        "work", guard=size >= 0, inputs={jobs: (n, size), done: total}, outputs={done: total + size + n, free: ()}
    )
    return builder.build()


def pile(tokens):
    builder, n = hcpn.Builder(), hcpn.Variable("n", hcpn.INT)
    page = builder.module("Pile")
    todo, done = page.place("todo", hcpn.INT), page.place("done", hcpn.INT)
    page.transition("move", inputs={todo: n}, outputs={done: n})
    return builder.build(), {"todo": hcpn.Multiset(range(tokens))}, tokens


def rate_here(job, steps, rounds):
    if job.isdigit():
        net, marking, steps = pile(int(job))
    else:
        net, marking = numbered_jobs() if job == "jobs" else hcpn.read(job), None
    seconds = []
    for seed in range(rounds):
        start = time.process_time()
        trace = hcpn.simulate(net, marking=marking, seed=seed, max_steps=steps)
        seconds.append(time.process_time() - start)
        assert len(trace.steps) == steps
    return steps / min(seconds)


def rate(job, package, steps=STEPS, rounds=ROUNDS):
    command = [sys.executable, __file__, "--here", job, str(steps), str(rounds)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(package)}))


def compared(name, job, release):
    ours, theirs = rate(job, ROOT), rate(job, release)
    print(f"{name:30} {ours:9,.0f} steps a second, the release {theirs:7,.0f} ({ours / theirs:.1f} times)")
    return ours / theirs


def compared_in_a_long_run(file):
    plain, compiled = (rate(file, ROOT, steps, rounds=1) for steps in LONG_RUNS)
    print(
        f"{Path(file).name:30} {compiled:9,.0f} steps a second, in Python {plain:7,.0f} ({compiled / plain:.0f} times)"
    )


def main(files):
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, "hcpn"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(release, filter="data")
        if ratios := [compared(Path(file).name, file, release) for file in files]:
            print(f"The geometric mean is {statistics.geometric_mean(ratios):.1f}.")
        compared("numbered jobs", "jobs", release)
        for tokens in PILES:
            if tokens <= LARGEST_PILE_OF_THE_RELEASE:
                compared(f"a pile of {tokens:,}", str(tokens), release)
            else:
                print(f"{f'a pile of {tokens:,}':30} {rate(str(tokens), ROOT):9,.0f} steps a second")
    for file in files:
        compared_in_a_long_run(file)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        print(rate_here(sys.argv[2], *map(int, sys.argv[3:])))
    else:
        main(sys.argv[1:])
