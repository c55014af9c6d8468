"""Timing one job in a process of its own, so that its peak memory is its own too."""

import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import sklearn

import boosting
import hcpn
import verification


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    #: How far the job raised the peak above that of loading the libraries and the model.
    added_mb: float


def verify(model):
    report = verification.verify(model)
    assert report
    return report


def export(model, path):
    hcpn.write(boosting.to_net(model), path)


def measure(job, model_file, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(_run, job, model_file, *arguments).result()


def _run(job, model_file, *arguments):
    model = joblib.load(model_file)
    before, started = _peak_mb(), time.perf_counter()
    _result = job(model, *arguments)  # kept, so that freeing it is not timed
    return Cost(time.perf_counter() - started, _peak_mb(), _peak_mb() - before)


def _peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def saved(model, folder):
    path = Path(folder) / f"{len(model.estimators_)}-stages.joblib"
    joblib.dump(model, path)
    return path


def rule_count(model):
    return sum(tree.tree_.n_leaves for tree in np.ravel(model.estimators_))


def machine():
    versions = f"Python {platform.python_version()}, scikit-learn {sklearn.__version__}"
    return f"{os.cpu_count()} {platform.machine()} cores, {versions}"
