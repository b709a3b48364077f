# The build and the unit tests on each supported system, and for arm64 under emulation.
name: ports

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  unit:
    name: ${{ matrix.script }} on ${{ matrix.image }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {image: "debian:12", script: ci/cross}
          - {image: "debian:13", script: ci/unit}
          - {image: "ubuntu:24.04", script: ci/unit}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Privileged, since each test gets namespaces of its own and some load seccomp filters.
      - name: Build and test
        run: >-
          docker run --rm --privileged -v "$PWD:/source" -w /source
          ${{ matrix.image }} ${{ matrix.script }}
