"""What ten times the stages cost, in verifying and in exporting. Each figure includes compiling the model."""

import tempfile
from pathlib import Path

from measuring import export, machine, measure, rule_count, saved, verify
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import GradientBoostingClassifier

CASES = {
    "digits, 10 channels, depth 6": (load_digits(return_X_y=True), 6, 10),
    "synthetic, 1 channel, depth 3": (make_classification(1000, 10, flip_y=0.3, random_state=0), 3, 200),
}


def costs(data, depth, stages, folder):
    model = GradientBoostingClassifier(n_estimators=stages, max_depth=depth, random_state=0).fit(*data)
    file = saved(model, folder)
    jobs = {"verify": (verify,), **{kind: (export, Path(folder) / f"net.{kind}") for kind in ("pnml", "cpn")}}
    return rule_count(model), {name: measure(job, file, *arguments) for name, (job, *arguments) in jobs.items()}


if __name__ == "__main__":
    print(machine())
    for case, (data, depth, stages) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            (few, small), (many, large) = (costs(data, depth, count, folder) for count in (stages, 10 * stages))
            sizes = ", ".join(
                f"{path.suffix} {path.stat().st_size / 1e6:.0f} MB" for path in Path(folder).glob("net.*")
            )
        print(f"\n{case}: {stages} -> {10 * stages:,} stages, {few:,} -> {many:,} rules ({sizes}); target: at most 12x")
        for job, before in small.items():
            after = large[job]
            slower, larger = after.seconds / before.seconds, after.added_mb / before.added_mb
            print(
                f"  {job:<7}{before.seconds:6.2f} -> {after.seconds:6.2f} s ({slower:4.1f}x)"
                f"   added {before.added_mb:4.0f} -> {after.added_mb:4.0f} MB ({larger:4.1f}x)"
                f"   peak {before.peak_mb:4.0f} -> {after.peak_mb:4.0f} MB",
                flush=True,
            )
