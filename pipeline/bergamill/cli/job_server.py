"""The process from which a local run forks its jobs: `python -m bergamill.cli.job_server DESCRIPTOR`."""

import socket
import sys

from bergamill.config.schema import Config
from bergamill.toolchain.cores import limit_spinning
from bergamill.workflow.job_runner import JobRunner
from bergamill.workflow.job_server import JobServer, exit_quickly

if __name__ == "__main__":
    limit_spinning()
    # Or each job would build the config's validator for itself.
    Config.model_rebuild()
    arguments = JobServer(socket.socket(fileno=int(sys.argv[1]))).serve()
    exit_quickly(JobRunner(arguments).run() if arguments else 0)
