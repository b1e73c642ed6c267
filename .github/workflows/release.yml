# A tag such as v1.2.3 makes a draft release. Run by hand, this only builds the files.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  plugins:
    needs: shared
    strategy:
      matrix:
        # A Linux binary needs the glibc that it was built with or a later one, so these are old.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
        include:
          - runner: windows-2025
            suffix: .exe
          - runner: windows-11-arm
            suffix: .exe
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the oldest Rust that Cargo.toml allows
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal
          rustup default "$rust"
      - run: cargo build --workspace --locked --release
        env:
          # Compiling the EC2 SDK as one unit needs more memory than the macOS runners have.
          CARGO_PROFILE_RELEASE_CODEGEN_UNITS: ${{ runner.os == 'macOS' && 16 || 1 }}
      - uses: actions/download-artifact@v5
        with:
          name: shared
          path: dist
      - run: python tools/dist.py plugins target/release/pulumi-resource-eks-native${{ matrix.suffix }}
      - uses: actions/upload-artifact@v4
        with:
          name: plugins-${{ matrix.runner }}
          path: dist/*.tar.gz

  shared:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version schema.json)"
      - run: make sdks && tools/dist.py sdks && tools/dist.py notices
      - uses: actions/upload-artifact@v4
        with:
          name: shared
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [test, plugins, shared]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: tools/dist.py checksums
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
