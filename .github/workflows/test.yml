name: Test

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
  linux:
    runs-on: ubuntu-latest
    container: python:3.11
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Run all checks
        run: |
          git config --global --add safe.directory "$PWD"
          .ci/run

  # The whole suite needs Linux. Here run the tests of files and money, and a user's first minutes.
  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        run: python -m pip install --constraint constraints.txt ".[dev]"

      - name: Test files and money
        env:
          PYTHONUTF8: "1"
        run: python -m pytest tests/storage tests/queuefile tests/queue/test_dispatch.py tests/ledger/test_identity.py

      - name: Use it
        env:
          NIGHTDESK_HOME: ${{ runner.temp }}/home
          PROJECT: ${{ runner.temp }}/project
        run: |
          mkdir -p "$PROJECT"
          cp -R src/nightdesk/ledger "$PROJECT"
          cd "$PROJECT"
          trap 'nightdesk down' EXIT
          nightdesk init
          nightdesk doctor
          nightdesk up --detach --writer extractive
          nightdesk queue add --quick "code: How does the ledger reserve money?"
          nightdesk queue run --writer extractive
          nightdesk queue status | cat
          nightdesk verify
