# Every target with old and new compilers, on new inputs each night. See docs/ci.md.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed of a night to repeat. Empty picks a random one
        type: string

permissions: {}

defaults:
  run:
    shell: bash

env:
  STENCILCHECK_CACHE: /var/cache/stencilcheck
  # No GCC before 14 makes RVV code by itself.
  TOOLCHAINS: gcc,gcc-11,gcc-14,clang,clang-16,clang-22

jobs:
  build:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      seed: ${{ steps.plan.outputs.seed }}
      tools: ${{ steps.plan.outputs.tools }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # A release build holds the suite, so the other jobs need no checkout.
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v7
        with:
          name: program
          path: target/release/stencilcheck
          overwrite: true
      - name: Plan the night
        id: plan
        env:
          SEED: ${{ inputs.seed }}
        run: |
          seed=${SEED:-$SRANDOM}
          if [[ ! $seed =~ ^[0-9]{1,19}$ ]]; then
            echo "::error::The seed must be a whole number of at most 19 digits"
            exit 1
          fi
          echo "Seed: $seed" | tee -a "$GITHUB_STEP_SUMMARY"
          matrix=$(target/release/stencilcheck matrix --target all --toolchain "$TOOLCHAINS")
          {
            echo "seed=$seed"
            echo "matrix=$matrix"
            # The week in the key lets Debian's updates in.
            echo "tools=tools-$(date +%G-%V)-$(sha256sum toolchains.yaml | cut -c 1-16)"
          } >> "$GITHUB_OUTPUT"

  # One cache for all jobs. One each would hold the same compilers many times over.
  tools:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/cache@v5
        id: cache
        with:
          path: ${{ env.STENCILCHECK_CACHE }}/tools
          key: ${{ needs.build.outputs.tools }}
          lookup-only: true
      - uses: actions/download-artifact@v8
        with:
          name: program
      - name: Install the tools
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          chmod +x stencilcheck
          ./stencilcheck list --target all --toolchain "$TOOLCHAINS" --install --skip-missing > /dev/null

  trials:
    needs: [build, tools]
    name: ${{ matrix.target }} ${{ matrix.toolchain }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.build.outputs.matrix) }}
    env:
      TARGET: ${{ matrix.target }}
      TOOLCHAIN: ${{ matrix.toolchain }}
      SEED: ${{ needs.build.outputs.seed }}
    steps:
      - uses: actions/cache/restore@v5
        with:
          path: ${{ env.STENCILCHECK_CACHE }}/tools
          key: ${{ needs.build.outputs.tools }}
      - uses: actions/download-artifact@v8
        with:
          name: program
      - run: chmod +x stencilcheck
      - name: Many inputs
        run: >-
          ./stencilcheck run --install --target "$TARGET" --toolchain "$TOOLCHAIN" --seed "$SEED"
          --cases 200000 --out "results/many/$TARGET.$TOOLCHAIN"
      - name: Large sizes
        if: ${{ !cancelled() }}
        run: >-
          ./stencilcheck run --install --target "$TARGET" --toolchain "$TOOLCHAIN" --seed "$SEED"
          --cases 1000 --size 0..100000 --out "results/large/$TARGET.$TOOLCHAIN"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: part-${{ matrix.target }}-${{ matrix.toolchain }}
          path: results
          retention-days: 7
          overwrite: true

  report:
    needs: [build, trials]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        pass: [many, large]
    env:
      PASS: ${{ matrix.pass }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: program
      - uses: actions/download-artifact@v8
        with:
          pattern: part-*
          path: results
          merge-multiple: true
      - name: Merge
        env:
          MATRIX: ${{ needs.build.outputs.matrix }}
        run: |
          chmod +x stencilcheck
          # The folders are named from the matrix, so `merge` refuses a night that lacks one.
          parts=$(jq -r '.include[] | "results/\(env.PASS)/\(.target).\(.toolchain)"' <<< "$MATRIX")
          mapfile -t parts <<< "$parts"
          ./stencilcheck merge "${parts[@]}" --out report
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          {
            printf '## Pass: %s\n\n' "$PASS"
            if [[ -f report/report.json ]]; then
              ./stencilcheck summary report
            else
              echo "**No report: a job is missing or does not match.** The step Merge names it."
            fi
          } >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.pass }}
          path: report
          overwrite: true
