name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1" # New vulnerabilities are found in old code.

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The OpenStack tests install Debian 12's packages, and make namespaces.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # make apidiff compares with the last release.
          persist-credentials: false
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  govulncheck:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          check-latest: true
      - run: make vulncheck
