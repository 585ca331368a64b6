name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - name: Get the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - name: Get a bash that can take the window hooks, and a way to conda-forge
        if: runner.os == 'macOS'
        run: brew install bash micromamba
      - name: Let the tests mount a small disk in a namespace of their own
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - run: cargo xtask try-installs
      - uses: actions/upload-artifact@v4
        with:
          name: claude-term-${{ matrix.os }}
          path: target/dist/*.tar.gz
          if-no-files-found: error
