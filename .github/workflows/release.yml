# For a tag such as v0.1.0: packages mustfail on each platform, and attaches the files and their checksums to a release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: |
          toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$toolchain" --profile minimal --target "$TARGET" --no-self-update
          rustup default "$toolchain"
      - run: .ci/package
      - name: Check that the archive has the name that the action and cargo-binstall look for
        run: test -f "target/package-out/mustfail-${GITHUB_REF_NAME#v}-$TARGET.tar.gz"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: target/package-out

  release:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: platforms
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # Each platform packs the same launcher.
          mkdir files
          for platform in platforms/*; do cp "$platform"/* files; done
          cd files
          sha256sum mustfail-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
