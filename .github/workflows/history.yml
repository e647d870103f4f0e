# Joins the runs of all runners and all earlier nights into one page. See docs/nightly.md.
name: History

on:
  workflow_call:
  # A runner that is offline holds up the nightly's last job for a day, and the page is wanted in the morning.
  schedule:
    - cron: 47 5 * * *
  workflow_dispatch:

permissions:
  contents: read
  actions: read

defaults:
  run:
    shell: bash

jobs:
  history:
    if: vars.GPU_RUNNERS != ''
    runs-on: ubuntu-24.04
    concurrency: history-${{ github.ref }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build
        run: |
          cargo build --release --locked
          echo "$PWD/target/release" >> "$GITHUB_PATH"

      - name: Gather the nights
        env:
          GH_TOKEN: ${{ github.token }}
        run: .github/gather-nights.sh nights
      - uses: actions/upload-artifact@v7
        if: hashFiles('nights/**/run.json') != ''
        with:
          name: nights-${{ github.run_attempt }}
          path: nights

      - name: Write the history
        if: hashFiles('nights/**/run.json') != ''
        run: |
          gpu-repro history nights --format html > history.html
          gpu-repro history nights --format markdown | head -c 1000000 >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: hashFiles('nights/**/run.json') != ''
        with:
          path: history.html
          archive: false
          overwrite: true

      # Last, so that a red night still has its page and is carried forward.
      - name: Check last night
        if: hashFiles('nights/**/run.json') != ''
        run: gpu-repro history nights --check
