name: Pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    # conda-forge has the LLVM versions that Debian 12 lacks. Slurm's test needs namespaces.
    container:
      image: debian:12
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            target
          key: test-${{ hashFiles('Cargo.lock') }}
      - run: ci/setup build bzip2
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/run
