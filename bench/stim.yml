name: qpn-stim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - pymatching~=2.4
      - stim~=1.16
