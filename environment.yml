# From this directory: conda env create -f environment.yml && conda activate how-machines-read
# Only Python comes from conda, since conda-forge's JAX lags behind and has no Windows build.
name: how-machines-read
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --editable .
