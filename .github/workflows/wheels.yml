# Builds, tests and checks the wheels for Linux, macOS and Windows. pyproject.toml configures cibuildwheel.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: microsoft/vcpkg
          path: build/vcpkg
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build and test
        run: pip install "cibuildwheel>=3" && cibuildwheel --output-dir dist
      - name: Check the licences
        run: for wheel in dist/*.whl; do python packaging/check_wheel.py "$wheel"; done
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl
