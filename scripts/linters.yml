# The linters that CI does not take from Debian, and Node.js for the editor files.
name: qpn-linters
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mypy=1.20
  - nodejs=22
  - numpy=2
  - ruff=0.16
  - shellcheck=0.11
