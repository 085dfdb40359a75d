# For ./run package, which takes the versions of the libraries from environment.yml.
package:
  name: fccd
  version: ${{ env.get("FCCD_VERSION") }}

source:
  git: ${{ env.get("FCCD_GIT_URL") }}

build:
  script:
    - export EPICS_BASE=$PREFIX/epics
    - cmake $CMAKE_ARGS --preset release -DBUILD_TESTING=OFF -DFCCD_CUDA=OFF -DPython_EXECUTABLE=$PYTHON
    - cmake --build build --parallel $CPU_COUNT --target product
    - cmake --install build --prefix $PREFIX
  # fccd finds its parts from where it is.
  prefix_detection:
    ignore_binary_files: true

requirements:
  build: [gxx_linux-64, sysroot_linux-64, cmake, ninja, perl]
  host:
    [mpich, libboost-headers, hdf5, highfive, blosc, libhwy, epics-base, libpcap, libtiff, libpng, zlib, qt6-main,
     qt6-charts, libgl-devel, eigen, gemmi, liblzf, zstd, libdeflate, isa-l, fftw, libcurl, libjpeg-turbo, libarchive,
     cli11, tomlplusplus, nlohmann_json, nanobind, python]
  run:
    - ${{ pin_compatible("epics-base", upper_bound="x.x.x") }}
    - ${{ pin_compatible("gemmi", upper_bound="x.x.x") }}
    - ${{ pin_compatible("liblzf") }}
    - ${{ pin_compatible("isa-l") }}
    - ${{ pin_compatible("libpcap") }}
    - python
    - numpy
    - cloudpickle

tests:
  - script:
      - fccd emulate --geometry 960x92 --scene dark --frames 20 --out dark.pcap
      - fccd dark dark.pcap --geometry 960x92 --ranks 2 --out dark.h5
      - python -c "import fccd; assert fccd.info('dark.h5')"

about:
  summary: Real-time acquisition and analysis for the FastCCD X-ray camera
