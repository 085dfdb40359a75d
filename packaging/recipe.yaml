# For ./run package, which packs what ./run build has made, and names the versions that it was built with.
package:
  name: fccd
  version: ${{ env.get("FCCD_VERSION") }}

build:
  script: ${{ env.get("FCCD_ROOT") }}/.env/bin/cmake --install ${{ env.get("FCCD_ROOT") }}/build --prefix $PREFIX
  # fccd finds its parts from where it is.
  prefix_detection:
    ignore_binary_files: true

requirements:
  host:
    [libstdcxx, mpich, hdf5, blosc, libhwy, epics-base, libpcap, libtiff, libpng, qt6-main, qt6-charts, gemmi, liblzf,
     zstd, libdeflate, isa-l, fftw, libcurl, libjpeg-turbo, libarchive, python]
  run:
    - ${{ pin_compatible("epics-base", upper_bound="x.x.x") }}
    - ${{ pin_compatible("gemmi", upper_bound="x.x.x") }}
    - ${{ pin_compatible("liblzf") }}
    - ${{ pin_compatible("isa-l") }}
    - ${{ pin_compatible("libpcap") }}
    - ${{ pin_compatible("libstdcxx", upper_bound=None) }}
    - __glibc >=2.28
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
