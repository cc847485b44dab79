name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: -Ctarget-feature=+crt-static -Crelocation-model=static }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: -Ctarget-feature=+crt-static -Crelocation-model=static }
          - { os: macos-15, target: aarch64-apple-darwin, flags: "" }
          - { os: macos-15, target: x86_64-apple-darwin, flags: "" }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, flags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup target add "$TARGET"
      - run: cargo build --release --locked --target "$TARGET"
      - name: Try it and pack it
        run: |
          folder="hookguard-$GITHUB_REF_NAME-$TARGET"
          mkdir -p "$folder/completions"
          cp "target/$TARGET/release/hookguard" README.md LICENSE CHANGELOG.md "$folder"
          "$folder/hookguard" test --policy fixtures/spellings/push.toml fixtures/spellings/push.jsonl
          "$folder/hookguard" man > "$folder/hookguard.1"
          "$folder/hookguard" schema > "$folder/hookguard.schema.json"
          for shell in bash zsh fish powershell; do
            "$folder/hookguard" completions "$shell" > "$folder/completions/hookguard.$shell"
          done
          tar czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: hookguard-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum hookguard-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes hookguard-*.tar.gz SHA256SUMS
