# Fails a pull request that moves the pinned Claude Code to a release where a restriction stops holding.
# It expects the version in .claude-code-version, and a baseline made with `mustfail gate --accept`.
name: Gate the agent's upgrade

on:
  pull_request:
    paths: [.claude-code-version, baseline.json]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: pin
        run: echo "version=$(tr -d '[:space:]' <.claude-code-version)" >>"$GITHUB_OUTPUT"
      - uses: OWNER/mustfail@main # The repository that you take mustfail from.
        with:
          target: claude-code@${{ steps.pin.outputs.version }}
          baseline: baseline.json
          args: --junit mustfail.xml
      - if: always()
        uses: actions/upload-artifact@v5
        with:
          name: mustfail
          path: |
            receipts
            mustfail.xml
