name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, system: linux-x86_64, program: mtcnn }
          - { runner: macos-latest, system: macos-arm64, program: mtcnn }
          - { runner: windows-latest, system: windows-x86_64, program: mtcnn.exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.94 --profile minimal && rustup default 1.94
      - name: Build the binary, and try it
        env:
          PROGRAM: ${{ matrix.program }}
          SYSTEM: ${{ matrix.system }}
        run: |
          cargo build --release --locked --features gpu
          "target/release/$PROGRAM" detect assets
          mkdir dist
          cp "target/release/$PROGRAM" .
          cp models/README.md MODEL-CARD.md
          tar -czf "dist/mtcnn-$SYSTEM.tar.gz" "$PROGRAM" LICENSE-APACHE LICENSE-MIT MODEL-CARD.md
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --features gpu --manifest-path python/Cargo.toml --out dist
          manylinux: auto
          rust-toolchain: "1.94"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
