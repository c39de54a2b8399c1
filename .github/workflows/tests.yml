name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  COURSE_OFFLINE: "1"

jobs:
  # The README's plain commands, which need no make.
  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[test]"
      - run: python -m pytest -n 2
      - run: python -m pytest --nbval-lax --nbval-current-env notebooks/{04,07,11}_*.ipynb

  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: make test-all

  colab:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: make test-colab PYTHON_313="$(command -v python)" TARGETS="test-unit test-spine"
