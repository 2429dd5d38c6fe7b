# Everything that `make demo` and `make test` need, from conda-forge and without root.
# docs/install.md says how to use it, and how to add CUDA and MPI.
name: tallywalk
channels:
  - conda-forge
  - nodefaults
dependencies:
  # nvcc 12.8 accepts no later g++. With glibc 2.28's headers, the programs run on Rocky Linux 8.
  - gxx=14
  - sysroot_linux-64=2.28
  - binutils
  - cmake>=3.25
  - make
  - ninja

  - cli11
  - eigen>=3.4
  - fmt
  - libboost-headers
  - libhwy
  - libsbml
  - nlohmann_json
  - tomlplusplus

  - benchmark
  - gmock
  - gtest
  - python=3.13
  - rapidcheck
