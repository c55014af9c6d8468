"""The HTML report of models with 1,000 trees: the time to write it, its size, and how it responds in Chromium."""

import sys
import tempfile
import time
from pathlib import Path

from measuring import machine, rule_count
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import GradientBoostingClassifier

import verification

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.browser import chromium
from support.report_page import ReportPage

NOISY = make_classification(1000, 10, flip_y=0.3, random_state=0)
CASES = {
    "1,000 stages, depth 3": (NOISY, 1000, 3),
    "1,000 stages, depth 6": (NOISY, 1000, 6),
    "10 classes x 100 stages, depth 6": (load_digits(return_X_y=True), 100, 6),
}

#: The milliseconds of each click, with the layout that it causes.
_CLICKS = """
return arguments[0].map((id) => {
  const started = performance.now();
  document.getElementById(id).click();
  document.body.getBoundingClientRect();
  return performance.now() - started;
});
"""


def seconds(job, *arguments):
    started = time.perf_counter()
    result = job(*arguments)
    return result, time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        print(f"{machine()}, {browser.name}")
        path = Path(folder) / "report.html"
        for case, (data, stages, depth) in CASES.items():
            model = GradientBoostingClassifier(n_estimators=stages, max_depth=depth, random_state=0).fit(*data)
            report, verifying = seconds(verification.verify, model)
            _, writing = seconds(report.save, path)
            browser.open("about:blank")
            _, opening = seconds(ReportPage, browser, path)
            *steps, jump = browser.run(_CLICKS, ["next"] * 200 + ["last"])
            print(
                f"{case}, {rule_count(model):,} rules: verify {verifying:.1f} s, write {writing:.1f} s, "
                f"{path.stat().st_size / 1e6:.2f} MB, open {opening:.2f} s, "
                f"step {sum(steps) / len(steps):.0f} ms (at most {max(steps):.0f}), jump to the end {jump:.0f} ms",
                flush=True,
            )
