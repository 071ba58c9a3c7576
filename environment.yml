# Everything that builds, tests and runs qpnc. scripts/run and scripts/test install it by themselves.
name: qpn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler=2.0
  - gxx=15.3
  - binutils=2.46
  - cmake=4.4
  - ninja=1.13
  - pkg-config=0.29
  # The tool and its runtime must have the same version.
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - cli11=2.7
  - coin-or-clp=1.17
  - dsdp=5.8
  - eigen=3.4
  - fast_float=8.1
  - fmt=12.2
  - libedit=3.1
  - libiconv=1.18
  - nlohmann_json=3.12
  - nlopt=2.11
  - openblas=0.3.34
  - pugixml=1.15
  - tbb-devel=2023.1
  - zlib=1.3
  # For pictures, and for qpnc-mpi.
  - graphviz=14.1
  - openmpi=5.0
  # For tests and benchmarks.
  - benchmark=1.9
  - doctest=2.5
  - python=3.15
  - rapidcheck=2023.4
