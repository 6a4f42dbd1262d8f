# Every day, probes each release that has no receipt yet, in three jobs, and commits the receipts.
name: Probe new releases

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: probe-new-releases

jobs:
  probe:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/mustfail@main # The repository that you take mustfail from.
        with:
          target: claude-code@2.1.358..latest
          args: --resume --shard ${{ matrix.shard }}/3
      - if: always()
        uses: actions/upload-artifact@v5
        with:
          name: receipts-${{ matrix.shard }}
          path: receipts
          if-no-files-found: ignore

  commit:
    needs: probe
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      # No two receipts have one name, so the folders merge.
      - uses: actions/download-artifact@v5
        with:
          pattern: receipts-*
          merge-multiple: true
          path: receipts
      - run: |
          git add receipts
          git diff --cached --quiet && exit
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit -m 'Add receipts for new releases'
          git push
