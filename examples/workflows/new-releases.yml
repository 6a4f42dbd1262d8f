# Every day, does what the record lacks, and commits the receipts.
name: Probe new releases

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: probe-new-releases

jobs:
  record:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/mustfail@main # The repository that you take mustfail from.
        with:
          record: claude-code@2.1.358..latest codex@0.177.3..latest gemini-cli@0.72.0..latest
      # What was done before a failure is kept.
      - if: ${{ !cancelled() }}
        run: |
          git add receipts
          git diff --cached --quiet && exit
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit -m 'Add receipts for new releases'
          git push
