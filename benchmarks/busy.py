"""Train on an idle machine and on a busy one, with threads that wait in several ways: python -m benchmarks.busy

It counts wall time, so nothing else may run meanwhile.
"""

import argparse
import json
import os
import subprocess
import sys

from benchmarks.common import ROOT, show
from bergamill.toolchain.cores import WAIT_VARIABLES, usable_cores

# A number is how many turns a thread spins before it sleeps. GNU OpenMP's default is 300,000, and a job's 1,000.
_POLICIES = {
    **{count: {"GOMP_SPINCOUNT": count} for count in ("300000", "10000", "3000", "1000", "300")},
    "passive": {"OMP_WAIT_POLICY": "PASSIVE"},
}


def _measure(policy: str, cores: int, seconds: float) -> None:
    """Measure in a new process, since OpenMP reads its variables as it loads."""
    variables = {name: value for name, value in os.environ.items() if name not in WAIT_VARIABLES}
    variables |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(cores))
    variables |= _POLICIES[policy]
    command = [sys.executable, "-m", "benchmarks.busy_timing", str(cores), str(seconds)]
    result = subprocess.run(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE, check=True)
    show(policy, "; ".join(f"{1000 * each:.0f} ms" for each in json.loads(result.stdout)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each of a policy's three measurements")
    parser.add_argument("--cores", type=int, default=usable_cores())
    parser.add_argument("--policy", nargs="+", choices=_POLICIES, default=list(_POLICIES), help="how threads wait")
    options = parser.parse_args()
    show("An update", "idle; with half the cores busy; with all")
    for policy in options.policy:
        _measure(policy, options.cores, options.seconds)


if __name__ == "__main__":
    main()
