# Fails when a stack no longer matches its code.
# Variables for AWS: TFGATE_AWS_PLAN_ROLE, TFGATE_AWS_REGION.
# For Azure: TFGATE_AZURE_PLAN_CLIENT, TFGATE_AZURE_TENANT, TFGATE_AZURE_SUBSCRIPTION.
# A rule's plan_role in .tfgate/config.yaml takes the place of that role or client.
name: tfgate drift

on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions: {}

env:
  TFGATE_PACKAGE: ${{ vars.TFGATE_PACKAGE }}
  TFGATE_AWS_PLAN_ROLE: ${{ vars.TFGATE_AWS_PLAN_ROLE }}
  AWS_REGION: ${{ vars.TFGATE_AWS_REGION }}
  ARM_USE_OIDC: "true"
  ARM_CLIENT_ID: ${{ vars.TFGATE_AZURE_PLAN_CLIENT }}
  ARM_TENANT_ID: ${{ vars.TFGATE_AZURE_TENANT }}
  ARM_SUBSCRIPTION_ID: ${{ vars.TFGATE_AZURE_SUBSCRIPTION }}
  # A variable from outside the commit goes here, in the plan, apply and drift files alike:
  # TF_VAR_name: ${{ vars.NAME }}

jobs:
  drift:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      # Its token, which only reads, stays for fetching the ledger.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm install --global --ignore-scripts "${TFGATE_PACKAGE:?must name your tfgate tarball or package}"
      # A cancellation is sent only to the step's own process, hence exec.
      - run: exec tfgate drift --all --real
