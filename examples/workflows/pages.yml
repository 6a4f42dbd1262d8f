# Publishes the matrix of the committed receipts on GitHub Pages.
name: Publish the matrix

on:
  push:
    branches: [main]
  # Receipts go stale by themselves, and a workflow's own commit starts no other workflow.
  schedule:
    - cron: "47 7 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: pages

jobs:
  render:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # OWNER is the repository that you take mustfail from.
      - run: cargo install --locked --git https://github.com/OWNER/mustfail
      - run: mustfail matrix --receipts receipts --out site --repository https://github.com/OWNER/mustfail
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site

  publish:
    needs: render
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
