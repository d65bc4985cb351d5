# With --sdm conda, the tools' environments are built with this Python and compiler, and not the machine's.
channels: [conda-forge]
dependencies: [python=3.11, c-compiler, make]
variables:
  BERGAMILL_CONDA: "1"
