"""Snakemake's own command, but quicker to start, and counting only the cores that it may use."""

import atexit
import gc

from bergamill.toolchain.cores import usable_cores
from bergamill.toolchain.imports import deferred_imports


def main() -> None:
    # Starting makes many objects that all stay, so collecting often finds nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Snakemake loads every plugin, and Slurm's imports these for a report that is seldom asked for.
    with deferred_imports("pandas", "numpy"):
        from bergamill.workflow.interruption import heed_wake_signal
        from bergamill.workflow.snakemake_internals import run_command_line

    heed_wake_signal()
    run_command_line(usable_cores, __spec__.name)


if __name__ == "__main__":
    main()
