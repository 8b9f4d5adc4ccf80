name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, system: linux-x86_64 }
          - { runner: macos-15, system: macos-arm64 }
          - { runner: windows-2025, system: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    steps:
      # The wheel's terms are links to the repository's.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.94 --profile minimal && rustup default 1.94
      - if: runner.os == 'Linux'
        run: pipx install --include-deps cargo-zigbuild
      - name: Build the command and the C library, and try the command
        env:
          CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER: ${{ github.workspace }}/.ci/link-for-old-glibc
          SYSTEM: ${{ matrix.system }}
        run: |
          cargo build --release --locked --features gpu
          target/release/mtcnn detect assets
          .ci/archives "$SYSTEM" dist
      - name: Check that they ask for no glibc after 2.17
        if: runner.os == 'Linux'
        run: |
          objdump -T target/release/{mtcnn,libmtcnn_c.so} | grep -o 'GLIBC_[0-9.]*' >versions
          echo GLIBC_2.17 >>versions
          test "$(sort -V versions | tail -1)" = GLIBC_2.17
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --features gpu --manifest-path python/Cargo.toml --out dist
          manylinux: auto
          rust-toolchain: "1.94"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.system }}
          path: dist

  web:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.94 --profile minimal --target wasm32-unknown-unknown && rustup default 1.94
      - run: |
          web/build
          mkdir dist
          npm pack ./web --pack-destination dist
          tar -czf dist/mtcnn-site.tar.gz -C web site
      - uses: actions/upload-artifact@v7
        with:
          name: web
          path: dist

  draft:
    needs: [native, web]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
