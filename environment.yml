# The compiler and the libraries that mendfield builds with, for conda, mamba or micromamba:
#   conda env create --file environment.yml && conda activate mendfield && pip install .
name: mendfield
channels: [conda-forge]
dependencies:
  # Tools.
  - cmake>=3.22
  - cxx-compiler
  - ninja
  # The core library.
  - eigen>=3.4
  - fmt
  - libhwy>=1.0.3
  - nlohmann_json
  - tbb-devel
  # Files and the command.
  - cli11
  - libjpeg-turbo
  - libpng
  - libtiff>=4.5
  - libutf8proc
  - libzip
  - openexr>=3.1
  - tinyxml2
  - yaml
  - zlib
  # Python.
  - numpy
  - pip
  - python>=3.10
