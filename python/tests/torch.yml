# The Python that the tests run on. PyPI's PyTorch would bring gigabytes of CUDA.
name: qpn-torch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - libblas=*=*openblas
  - pytorch-cpu
