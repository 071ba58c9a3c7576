name: qpn-lightning
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - pennylane==0.45.1
      - pennylane-lightning==0.45.0
