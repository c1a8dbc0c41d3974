# Applies signed plans once their change is merged. Start it by hand for a plan that was signed later.
# Limit the environment tfgate-apply, and each that a rule names, to the default branch, and give each the secret
# TFGATE_PLAN_KEY.
# Variables for AWS: TFGATE_AWS_APPLY_ROLE, TFGATE_AWS_REGION.
# For Azure: TFGATE_AZURE_APPLY_CLIENT, TFGATE_AZURE_TENANT, TFGATE_AZURE_SUBSCRIPTION.
# A rule's apply_role in .tfgate/config.yaml takes the place of that role or client.
name: tfgate apply

on:
  push:
    branches: [DEFAULT_BRANCH]
  workflow_dispatch:
    inputs:
      restore:
        description: Apply nothing, and restore the state that this stack's last apply could not save

permissions: {}

# GitHub keeps one run waiting, and drops the one before. The run that does start takes up what that one left.
concurrency:
  group: tfgate-apply
  cancel-in-progress: false

env:
  TFGATE_PACKAGE: ${{ vars.TFGATE_PACKAGE }}
  TFGATE_RESTORE: ${{ inputs.restore }}
  SINCE: ${{ github.event.before }}
  # A variable from outside the commit goes here, in the plan, apply and drift files alike:
  # TF_VAR_name: ${{ vars.NAME }}

jobs:
  environments:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    outputs:
      environments: ${{ steps.due.outputs.environments }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm install --global --ignore-scripts "${TFGATE_PACKAGE:?must name your tfgate tarball or package}"
      - id: due
        run: tfgate ci environments --since "$SINCE" >> "$GITHUB_OUTPUT"

  apply:
    name: apply ${{ matrix.environment }}
    needs: environments
    if: needs.environments.outputs.environments != '[]'
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        environment: ${{ fromJSON(needs.environments.outputs.environments) }}
    timeout-minutes: 360
    env:
      TFGATE_ENVIRONMENTS: ${{ join(fromJSON(needs.environments.outputs.environments), ' ') }}
      ENVIRONMENT: ${{ matrix.environment }}
      TFGATE_AWS_APPLY_ROLE: ${{ vars.TFGATE_AWS_APPLY_ROLE }}
      AWS_REGION: ${{ vars.TFGATE_AWS_REGION }}
      ARM_USE_OIDC: "true"
      ARM_CLIENT_ID: ${{ vars.TFGATE_AZURE_APPLY_CLIENT }}
      ARM_TENANT_ID: ${{ vars.TFGATE_AZURE_TENANT }}
      ARM_SUBSCRIPTION_ID: ${{ vars.TFGATE_AZURE_SUBSCRIPTION }}
    permissions:
      contents: write
      id-token: write
      pull-requests: write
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
      - if: ${{ !inputs.restore }}
        run: exec tfgate ci apply --since "$SINCE" --environment "$ENVIRONMENT" --time-limit 21600
        env:
          GITHUB_TOKEN: ${{ github.token }}
          TFGATE_PLAN_KEY: ${{ secrets.TFGATE_PLAN_KEY }}
      - if: inputs.restore
        run: exec tfgate ci restore "$TFGATE_RESTORE"
        env:
          TFGATE_USER: ${{ github.actor }}
          TFGATE_PLAN_KEY: ${{ secrets.TFGATE_PLAN_KEY }}
      # A state that the backend did not take, encrypted, in case the ledger did not take it either.
      - if: ${{ failure() || cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: tfgate-unsaved-state-${{ github.run_attempt }}-${{ strategy.job-index }}
          path: .tfgate/local/unsaved/
          include-hidden-files: true
          if-no-files-found: ignore
