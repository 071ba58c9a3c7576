name: qpn-aer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - qiskit==2.6.3
      - qiskit-aer==0.18.4
