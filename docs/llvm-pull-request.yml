# For .github/workflows/ in a fork of LLVM. Set the variable COPYPROOF_REPOSITORY to your copy of copyproof.
name: copyproof

on:
  pull_request:
    paths: ["llvm/lib/CodeGen/**", "llvm/lib/Target/AArch64/**"]

permissions:
  contents: read

jobs:
  new-bugs:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 300
    env:
      CCACHE_DIR: /ccache
      STEPS: corpus llc ir report
      TIME: 10m
    steps:
      - run: apt-get update && apt-get install -y ccache git ninja-build python3
      # The merge of the pull request, and its first parent.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          path: llvm-project
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.COPYPROOF_REPOSITORY }}
          path: copyproof
      - uses: actions/cache@v6
        with:
          path: /ccache
          key: llc-${{ github.sha }}
          restore-keys: llc-
      - run: copyproof/ci/setup build && echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - name: Build llc with the patch and without it
        run: |
          cmake -S llvm-project/llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
            -DLLVM_TARGETS_TO_BUILD=AArch64 -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_CCACHE_BUILD=ON
          ninja -C build llc && cp build/bin/llc llc-patched
          git -C llvm-project checkout HEAD^
          ninja -C build llc && cp build/bin/llc llc-base
      - run: copyproof/ci/nightly --baseline ./llc-base gate ./llc-patched
      - if: always()
        run: cat gate/report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: copyproof-report
          path: gate/report
