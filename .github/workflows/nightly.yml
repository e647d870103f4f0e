# Runs every case on every card of each runner in the repository variable GPU_RUNNERS. See docs/nightly.md.
name: Nightly

# Never add `pull_request`: it would run a fork's code on these machines.
on:
  schedule:
    - cron: 17 2 * * *
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  gpu:
    name: ${{ matrix.label }}
    if: vars.GPU_RUNNERS != ''
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(vars.GPU_RUNNERS) }}
    runs-on: [self-hosted, "${{ matrix.label }}"]
    concurrency: gpu-${{ matrix.label }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build
        run: |
          cargo build --release --locked
          echo "$PWD/target/release" >> "$GITHUB_PATH"

      - name: Run the cases
        # Below the job's limit, so that a run that hangs is still reported and uploaded.
        timeout-minutes: 90
        env:
          GPU_REPRO_LABEL: ${{ matrix.label }}
          GPU_REPRO_PROFILE: ${{ matrix.profile }}
          GPU_REPRO_SET: ${{ matrix.set }}
        # Five processes measure the spread that tells a slowdown from noise on its first night.
        # `exec` lets the signal that cancels this step reach gpu-repro.
        run: >-
          exec gpu-repro run --device all --require-gpu --require-compiler --fetch-nvrtc
          --snapshots snapshots --min-rounds 5 --out night/run

      - name: Annotate failures
        if: ${{ !cancelled() && hashFiles('night/run/**/run.json') != '' }}
        run: gpu-repro show night/run --format github
      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('night/run/**/run.json') != '' }}
        # GitHub drops a summary of more than 1 MiB altogether.
        run: gpu-repro show night/run --format markdown | head -c 1000000 >> "$GITHUB_STEP_SUMMARY"
      - name: Write JUnit
        if: ${{ !cancelled() && hashFiles('night/run/**/run.json') != '' }}
        run: gpu-repro show night/run --format junit > night/junit.xml
      - name: Bundle failures
        if: ${{ !cancelled() && hashFiles('night/run/**/run.json') != '' }}
        run: gpu-repro bundle --failed night/run --out night/bundles
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && hashFiles('night/run/**/run.json') != '' }}
        with:
          name: run-${{ matrix.label }}-${{ github.run_attempt }}
          path: |
            night
            snapshots/*/*.snap*

  history:
    needs: gpu
    if: ${{ !cancelled() }}
    permissions:
      contents: read
      actions: read
    uses: ./.github/workflows/history.yml
