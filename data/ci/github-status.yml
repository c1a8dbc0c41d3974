# Sets the statuses tfgate/plan and tfgate/signatures with no new plan: after a review, after a comment that says
# "tfgate", and for a merge queue. A signature is a push to the ledger, which starts no workflow itself.
name: tfgate status

on:
  pull_request_review:
    types: [submitted]
  issue_comment:
    types: [created]
  merge_group:

permissions: {}

env:
  TFGATE_PACKAGE: ${{ vars.TFGATE_PACKAGE }}

jobs:
  status:
    if: >-
      github.event_name == 'merge_group'
      || (github.event.pull_request.state == 'open' && !github.event.pull_request.head.repo.fork)
      || (github.event.issue.pull_request && github.event.issue.state == 'open' && contains(github.event.comment.body, 'tfgate'))
    concurrency: tfgate-status-${{ github.event.pull_request.number || github.event.issue.number || github.run_id }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm install --global --ignore-scripts "${TFGATE_PACKAGE:?must name your tfgate tarball or package}"
      - run: tfgate ci status
        env:
          GITHUB_TOKEN: ${{ github.token }}
