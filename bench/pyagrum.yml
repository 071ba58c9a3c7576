name: qpn-pyagrum
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - pyagrum==3.3.1
