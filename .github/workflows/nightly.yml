name: Nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long each campaign runs
        default: 2h

permissions:
  contents: read

env:
  TIME: ${{ inputs.time || '2h' }}
  SEED: ${{ github.run_id }}
  COPYPROOF: bin/copyproof

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: ci/setup build && PATH="$PATH:$HOME/.cargo/bin" cargo build --release --locked
      - uses: actions/upload-artifact@v7
        with:
          name: binary
          path: target/release/copyproof

  llc:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        llvm: [16, 19, 22]
        shard: [1, 2, 3]
    env:
      LLVM: ${{ matrix.llvm }}
      SHARD: ${{ matrix.shard }}/3
      STEPS: ${{ matrix.shard == 1 && 'corpus real-code llc' || 'llc' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: binary
          path: bin
      - run: chmod +x "$COPYPROOF" && ci/setup nightly "llvm-$LLVM" "clang-$LLVM"
      - run: ci/nightly night "llc-$LLVM"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: night-llvm-${{ matrix.llvm }}-${{ matrix.shard }}
          path: night

  own:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        step: [faults, built-in, libfuzzer]
    env:
      STEPS: ${{ matrix.step }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: binary
          path: bin
      - run: chmod +x "$COPYPROOF" && ci/setup build && echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - if: matrix.step == 'libfuzzer'
        run: ci/setup fuzz
      # A cache can't be overwritten, so each night saves its own and restores the newest.
      - if: matrix.step == 'libfuzzer'
        uses: actions/cache@v6
        with:
          path: fuzz/corpus
          key: libfuzzer-${{ github.run_id }}
          restore-keys: libfuzzer-
      - run: ci/nightly night
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: night-${{ matrix.step }}
          path: night

  merge:
    needs: [llc, own]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    env:
      STEPS: report
      # A job that died has left no step to say so.
      JOBS: ${{ needs.llc.result == 'success' && needs.own.result == 'success' && '0' || '2' }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: binary
          path: bin
      - uses: actions/download-artifact@v8
        with:
          pattern: night-*
          merge-multiple: true
          path: night
      - run: chmod +x "$COPYPROOF" && ci/setup build llvm-16 llvm-19 llvm-22
      - run: mkdir -p night/steps && echo "$JOBS" >night/steps/jobs && ci/nightly night
      - if: always()
        run: cat night/report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: night/report
