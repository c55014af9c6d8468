"""`hcpn simulate`."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import hcpn
from hcpn.net.monitors import COLLECTORS
from hcpn.support.files import check_destination
from hcpn_cli.commands.options import (
    AllowPickle,
    Categories,
    Compact,
    DataOption,
    Decimal,
    Encoding,
    File,
    Json,
    Row,
    Sample,
    Threshold,
)
from hcpn_cli.inputs import Mark, open_net
from hcpn_cli.terminal import show, show_json


def simulate(
    file: File,
    seed: Annotated[int, Option(help="One seed gives one run.")] = 0,
    max_steps: Annotated[int | None, Option(min=0, help="Stop after this many steps.")] = None,
    max_time: Annotated[float | None, Option(min=0, metavar="T", help="Stop at this model time.")] = None,
    replications: Annotated[
        int | None, Option(min=1, metavar="N", help="Make this many runs, and print confidence intervals.")
    ] = None,
    level: Annotated[float | None, Option(metavar="P", help="The intervals' confidence; 0.95 by default.")] = None,
    n_jobs: Annotated[int | None, Option(metavar="N", help="The runs to make at once; -1 for one a core.")] = None,
    observations: Annotated[Path | None, Option(metavar="OUT.csv", help="Save what the monitors observe.")] = None,
    log: Annotated[Path | None, Option(metavar="OUT.xes", help="Save the run as an event log.")] = None,
    case: Annotated[
        list[str] | None, Option(metavar="VARIABLE", help="The log's case, such as job or job.id. May be repeated.")
    ] = None,
    unit: Annotated[
        Literal["milliseconds", "seconds", "minutes", "hours", "days"] | None,
        Option(help="What model time counts in the log; seconds by default."),
    ] = None,
    as_json: Json = False,
    sample: Sample = None,
    data: DataOption = None,
    row: Row = None,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    compact: Compact = False,
    categories: Categories = None,
    threshold: Threshold = None,
    allow_pickle: AllowPickle = False,
) -> None:
    """Fire the net at random, and print the trace and the monitors. With --data and --row, explain that row."""
    of_one_run = {"--observations": observations, "--log": log, "--case": case, "--unit": unit}
    of_many_runs = {"--level": level, "--n-jobs": n_jobs}
    if data is not None:
        limits = {"--seed": seed or None, "--max-steps": max_steps, "--max-time": max_time, "--json": as_json or None}
        given = {**limits, "--replications": replications, **of_one_run, **of_many_runs}
        _refuse(given, "for a random run, and --data explains a row: use --sample")
    if replications is None:
        _refuse(of_many_runs, "for --replications")
    else:
        _refuse(of_one_run, "for one run: make it again with its seed, which --json gives")
    if log is None:
        _refuse({"--case": case, "--unit": unit}, "for --log")
    elif not case:
        raise hcpn.ModelError("--log needs --case, the variable that tells the case of a step")
    else:
        check_destination(log, [file], () if log.name.lower().endswith(".xes.gz") else (".xes",))
    if observations is not None:
        check_destination(observations, [file], (".csv",))

    net, _ = open_net(file, Mark(sample, data, row, encoding, decimal), compact, categories, threshold, allow_pickle)
    if data is not None:
        import boosting

        show(boosting.explain(net))
    elif replications is not None:
        confidence = 0.95 if level is None else level
        runs = hcpn.replicate(
            net, replications, n_jobs=n_jobs, seed=seed, max_steps=max_steps, max_time=max_time, level=confidence
        )
        show_json(runs.to_dict()) if as_json else show(runs)
    else:
        from hcpn.formats.xes import EventLog
        from hcpn_cli.simulating import summary, write_observations

        duration = timedelta(**{unit or "seconds": 1})
        if case:
            EventLog(net, case, duration)  # refuses a wrong case before the run
        if observations is not None and not any(own.is_run and own.kind in COLLECTORS for own in net.monitors):
            raise hcpn.ModelError(f"--observations saves what monitors observe, and {file} has none that does")
        trace = hcpn.simulate(net, seed=seed, max_steps=max_steps, max_time=max_time, observations=bool(observations))
        if observations is not None:
            write_observations(trace, observations)
        if log is not None and case:
            hcpn.write_log(trace, log, case=case, unit=duration)
        show_json(summary(net, trace, seed)) if as_json else show(trace.abridged())


def _refuse(options: Mapping[str, object], purpose: str) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise hcpn.ModelError(f"{' and '.join(given)} {'are' if given[1:] else 'is'} {purpose}")
