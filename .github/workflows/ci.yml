name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # .ci/run installs Debian's packages; Ubuntu's chromium is a snap. FalkorDB needs Python 3.12.
      image: python:3.12-bookworm
      # The tests kill processes and restart servers, so something must reap them.
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # .ci/check-install installs from a clone of this checkout
          persist-credentials: false
      - name: Own the checkout, since git refuses another user's repository
        run: chown -R "$(id -u):$(id -g)" .
      - run: .ci/run
