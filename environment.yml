name: fccd
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - clang-tools=22.1
  - clang-22  # the built-in headers that clang-tidy needs
  - perl=5  # EPICS generates code with it
  # Libraries
  - mpich=5.0
  - libboost-headers=1.91
  - hdf5=1.14.6=nompi*
  - highfive=3.2
  - blosc=1.21
  - libhwy=1.4
  - epics-base=7.0.9
  - libpcap=1.10
  - libtiff=4.7
  - libpng=1.6
  - zlib=1.3
  - qt6-main=6.11
  - qt6-charts=6.11
  - libgl-devel=1.7
  - eigen=5.0
  - gemmi=0.7
  - liblzf=3.6
  - zstd=1.5
  - libdeflate=1.25
  - isa-l=2.32
  - fftw=3.3
  - cli11=2.7
  - tomlplusplus=3.3
  - nlohmann_json=3.12
  # Tests, and the readers that check our files
  - gtest=1.18
  - python=3.12
  - numpy=2.5
  - scipy=1.18
  - h5py=3.16
  - hdf5plugin=6.0
  - fabio=2025.10
  - tifffile=2026.9
  - zarr=3.4
  - ome-zarr=0.15
  - pyepics=3.5
  - ophyd=1.11
  - bluesky-base=1.14
  - pytest=9.1
  - ruff=0.16
  - mypy=1.20
