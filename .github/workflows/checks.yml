name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  nox:
    name: ${{ matrix.sessions }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.14", sessions: lint types tests }
          - { os: ubuntu-latest, python: "3.15", sessions: tests }
          - { os: ubuntu-latest, python: "3.14", sessions: sanitize }
          - { os: macos-latest, python: "3.14", sessions: tests }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install a Chinese font, for the pictures
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y fonts-wqy-microhei
      - name: Install OpenMP, for XGBoost and LightGBM
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install "nox[uv]"
      - run: nox --sessions ${{ matrix.sessions }}
        env:
          # This makes the browser tests fail without Chromium, which only Linux runners have.
          CI: ${{ runner.os == 'Linux' }}
