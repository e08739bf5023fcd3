name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version-file: .nvmrc
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/tandem
          key: tandem-${{ hashFiles('tools/build-tensorflow.sh', 'tools/testing/models.ts') }}
      - run: sudo apt-get update && sudo apt-get install -y pgbouncer
      - run: .ci/run
        shell: bash -el {0}
      - run: npm run test:package
        shell: bash -el {0}
