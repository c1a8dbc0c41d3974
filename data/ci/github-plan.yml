# Plans the stacks that a pull request changes. The job that runs its code can neither push nor read stored plans.
# The repository's secret TFGATE_DIGEST_KEY lets one run's hidden values be compared with the next's.
# Variables for AWS: TFGATE_AWS_PLAN_ROLE, TFGATE_AWS_REGION.
# For Azure: TFGATE_AZURE_PLAN_CLIENT, TFGATE_AZURE_TENANT, TFGATE_AZURE_SUBSCRIPTION.
# A rule's plan_role in .tfgate/config.yaml takes the place of that role or client.
name: tfgate plan

on:
  pull_request:
  workflow_dispatch:
    inputs:
      stacks:
        description: The stacks to plan, with spaces between them
        required: true
      allow_destroy:
        description: Addresses that may be destroyed or replaced

permissions: {}

concurrency:
  group: tfgate-plan-${{ github.event.number || github.run_id }}
  cancel-in-progress: true

env:
  TFGATE_PACKAGE: ${{ vars.TFGATE_PACKAGE }}
  TFGATE_AWS_PLAN_ROLE: ${{ vars.TFGATE_AWS_PLAN_ROLE }}
  AWS_REGION: ${{ vars.TFGATE_AWS_REGION }}
  ARM_USE_OIDC: "true"
  ARM_CLIENT_ID: ${{ vars.TFGATE_AZURE_PLAN_CLIENT }}
  ARM_TENANT_ID: ${{ vars.TFGATE_AZURE_TENANT }}
  ARM_SUBSCRIPTION_ID: ${{ vars.TFGATE_AZURE_SUBSCRIPTION }}
  TFGATE_STACKS: ${{ inputs.stacks }}
  TFGATE_ALLOW_DESTROY: ${{ inputs.allow_destroy }}
  TFGATE_REQUESTER: ${{ github.event.pull_request.user.login || github.actor }}
  # A variable from outside the commit goes here, in the plan, apply and drift files alike:
  # TF_VAR_name: ${{ vars.NAME }}

jobs:
  stacks:
    if: ${{ !github.event.pull_request.head.repo.fork }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.changed.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm install --global --ignore-scripts "${TFGATE_PACKAGE:?must name your tfgate tarball or package}"
      - id: changed
        run: tfgate ci matrix >> "$GITHUB_OUTPUT"

  plan:
    name: plan ${{ matrix.name }}
    needs: stacks
    if: needs.stacks.outputs.matrix != '[]'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.stacks.outputs.matrix) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm install --global --ignore-scripts "${TFGATE_PACKAGE:?must name your tfgate tarball or package}"
      # A cancellation is sent only to the step's own process, hence exec.
      - run: exec tfgate ci plan --part "$PART"
        env:
          PART: ${{ matrix.part }}
          TFGATE_DIGEST_KEY: ${{ secrets.TFGATE_DIGEST_KEY }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: tfgate-${{ strategy.job-index }}
          path: .tfgate/local/outbox/
          include-hidden-files: true
          overwrite: true
          retention-days: 1

  publish:
    needs: [stacks, plan]
    if: ${{ !cancelled() && needs.stacks.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: write
      pull-requests: write
      security-events: write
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
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: tfgate-*
          path: .tfgate/local/outbox/
          merge-multiple: true
      - run: tfgate ci publish --sarif tfgate.sarif
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: ${{ !cancelled() && hashFiles('tfgate.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
        # Not every repository has code scanning, and the comment holds the findings too.
        continue-on-error: true
        with:
          sarif_file: tfgate.sarif
          category: tfgate
