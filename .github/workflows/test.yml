name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash # on Windows, the one that comes with git
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip

      - name: Install GNU sed, with which the tests edit files
        if: runner.os == 'macOS'
        run: brew install gnu-sed

      # In an environment of its own, since its folder of programs goes on the tests' PATH.
      - name: Install
        run: |
          python -m venv .venv
          bin=.venv/bin
          if [ "$RUNNER_OS" = Windows ]; then bin=.venv/Scripts; fi
          "$bin/python" -m pip install --quiet -e '.[dev]'
          echo "BIN=$bin" >> "$GITHUB_ENV"

      - name: Test
        run: '"$BIN/python" -X utf8 -m pytest -q -rs -n auto --dist worksteal'
