"""`check.py` beside `hcpn verify` on the same file, as the net grows tenfold. Each runs in a process of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import machine
from sklearn.datasets import make_classification
from xgboost import XGBClassifier

import boosting
import verification

COMMANDS = {
    "check.py": ["-I", "-S", "check.py", "net.pnml", "certificate.json"],
    "hcpn verify": ["-m", "hcpn_cli", "verify", "net.pnml"],
}
#: A child starts with its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {megabytes:.0f} MB")
"""

if __name__ == "__main__":
    print(machine())
    data = make_classification(20000, 30, n_informative=15, random_state=0)
    booster = XGBClassifier(n_estimators=500).fit(*data).get_booster()
    for compact in (False, True):
        for trees in (50, 500):
            with tempfile.TemporaryDirectory() as folder:
                net = boosting.to_net(booster[:trees], compact=compact)
                assert verification.certify(net, folder)
                size = Path(folder, "net.pnml").stat().st_size / 1e6
                print(f"{trees} trees, {net.flat.transition_count:,} transitions, {size:.1f} MB")
                for name, arguments in COMMANDS.items():
                    cost = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *arguments], cwd=folder, text=True)
                    print(f"  {name}: {cost.strip()}", flush=True)
