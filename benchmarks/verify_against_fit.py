"""`verify(model)` beside fitting, on digits: 10 classes, 100 stages, depth 6."""

import statistics
import tempfile
import time

from measuring import machine, measure, rule_count, saved, verify
from sklearn.datasets import load_digits
from sklearn.ensemble import GradientBoostingClassifier

if __name__ == "__main__":
    X, y = load_digits(return_X_y=True)
    fits, proofs = [], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(5):  # in turns, so that both meet the same load
            started = time.perf_counter()
            model = GradientBoostingClassifier(n_estimators=100, max_depth=6, random_state=0).fit(X, y)
            fits.append(time.perf_counter() - started)
            proofs.append(measure(verify, saved(model, folder), repeats=1))
    fit, proof = statistics.median(fits), sorted(proofs)[2]
    print(machine())
    print(f"{rule_count(model):,} rules: fit {fit:.1f} s, verify {proof.seconds:.2f} s and {proof.peak_mb:.0f} MB")
    print("each round:", ", ".join(f"{one.seconds / other:.2f}" for one, other in zip(proofs, fits, strict=True)))
    print(f"verify / fit = {proof.seconds / fit:.2f} (target: below 0.25, and below 1,000 MB)")
