# The project's checks, and what the change does to the results. See docs/ci.md.
name: Pull request

on:
  pull_request:
  # A cache that a pull request writes serves only that request. The default branch's serves all.
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  STENCILCHECK_CACHE: /var/cache/stencilcheck

jobs:
  check:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: ${{ env.STENCILCHECK_CACHE }}/tools
          key: check-tools-${{ hashFiles('toolchains.yaml') }}
      - run: rustup component add clippy rustfmt
      - run: apt-get update && apt-get install --yes --no-install-recommends python3-pip
      - run: .ci/run

  compare:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    timeout-minutes: 30
    steps:
      # It checks out the merge of the request, whose first parent is the base.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/cache/restore@v5
        with:
          path: ${{ env.STENCILCHECK_CACHE }}/tools
          key: check-tools-${{ hashFiles('toolchains.yaml') }}
      - name: Run base and head
        run: |
          git config --global --add safe.directory "$PWD"
          run() {
            git checkout --quiet "$2"
            cargo build --locked
            # Status 1 is a failed trial, which the comparison weighs.
            target/debug/stencilcheck run --install --out "$RUNNER_TEMP/results/$1" || (($? == 1))
          }
          run base "$GITHUB_SHA^1"
          run head "$GITHUB_SHA"
      - name: Compare
        run: |
          results=$RUNNER_TEMP/results
          target/debug/stencilcheck compare "$results/base" "$results/head" --out "$results" \
            --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: comparison
          path: ${{ runner.temp }}/results
          overwrite: true
