# Plans in merge requests, applies signed plans after the merge, and checks drift in scheduled pipelines.
# Under Settings > CI/CD > Job token permissions, allow Git push requests to the repository. Then set:
#   TFGATE_PACKAGE       where the jobs get tfgate: the URL of a tarball, or a package of your own
#   TFGATE_PLAN_KEY      masked, protected, and scoped to the environment tfgate-apply and to each that a rule names
#   TFGATE_DIGEST_KEY    masked: it lets one run's hidden values be compared with the next's
#   TFGATE_GITLAB_TOKEN  masked: a project access token with the Developer role and the api scope, for comments and statuses
#   for AWS              TFGATE_AWS_PLAN_ROLE, TFGATE_AWS_APPLY_ROLE, AWS_REGION
#   for Azure            TFGATE_AZURE_PLAN_CLIENT, TFGATE_AZURE_APPLY_CLIENT, ARM_TENANT_ID, ARM_SUBSCRIPTION_ID
#   TF_VAR_name          a variable from outside the commit: not protected, and for all environments, so that
#                        the plan and apply jobs get the same value
# A rule's plan_role and apply_role in .tfgate/config.yaml take the place of those roles or clients.
# To try it all on emulators, set TFGATE_SANDBOX.
spec:
  inputs:
    stacks: { default: "" }
    allow_destroy: { default: "" }
    restore: { default: "" }
---
variables:
  TFGATE_STACKS: { value: "$[[ inputs.stacks ]]", expand: false }
  TFGATE_ALLOW_DESTROY: { value: "$[[ inputs.allow_destroy ]]", expand: false }
  TFGATE_RESTORE: { value: "$[[ inputs.restore ]]", expand: false }

.tfgate:
  image: node:24
  variables:
    GIT_DEPTH: "0"
  before_script:
    - command -v tfgate || npm install --global --ignore-scripts "${TFGATE_PACKAGE:?must name your tfgate tarball or package}"

.tfgate-cloud:
  extends: .tfgate
  # These last as long as the job's timeout, and five minutes where it has none.
  timeout: 3h
  id_tokens:
    TFGATE_AWS_TOKEN:
      aud: sts.amazonaws.com
    ARM_OIDC_TOKEN:
      aud: api://AzureADTokenExchange
  variables:
    ARM_CLIENT_ID: $TFGATE_AZURE_PLAN_CLIENT
    ARM_USE_OIDC: "true"

tfgate-plan:
  extends: .tfgate-cloud
  stage: build
  # The changed stacks are dealt out among this many jobs.
  parallel: 4
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $TFGATE_STACKS
  variables:
    TFGATE_REQUESTER: $GITLAB_USER_LOGIN
  script:
    - tfgate ci plan --part "$CI_NODE_INDEX/$CI_NODE_TOTAL" ${TFGATE_SANDBOX:+--sandbox}
  artifacts:
    when: always
    expire_in: 1 day
    paths: [.tfgate/local/outbox/]

tfgate-publish:
  extends: .tfgate
  stage: test
  interruptible: true
  rules:
    - if: $CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $TFGATE_STACKS
      when: always
  script:
    - tfgate ci publish --sarif tfgate.sarif
  artifacts:
    when: always
    paths: [tfgate.sarif]

# A signature is a push to the ledger, which starts no pipeline. Run this job afterwards, to update the statuses.
tfgate-signatures:
  extends: .tfgate
  stage: deploy
  rules:
    - if: $CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true
  script:
    - tfgate ci status ${TFGATE_SANDBOX:+--sandbox}

.tfgate-apply:
  extends: .tfgate-cloud
  stage: deploy
  resource_group: tfgate-apply
  interruptible: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $TFGATE_STACKS
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    TFGATE_ENVIRONMENTS: ALL_ENVIRONMENTS
    ARM_CLIENT_ID: $TFGATE_AZURE_APPLY_CLIENT
  script:
    - |
      if [ -n "$TFGATE_RESTORE" ]; then
        TFGATE_USER="$GITLAB_USER_LOGIN" tfgate ci restore "$TFGATE_RESTORE" --environment "$CI_ENVIRONMENT_NAME"
      else
        tfgate ci apply --since "$CI_COMMIT_BEFORE_SHA" --environment "$CI_ENVIRONMENT_NAME" \
          --time-limit "${CI_JOB_TIMEOUT:-10800}" ${TFGATE_SANDBOX:+--sandbox}
      fi
  # A state that the backend did not take, encrypted, in case the ledger did not take it either.
  artifacts:
    when: always
    paths: [.tfgate/local/unsaved/]

# One job for each environment under approvers. For another, add a job, and its name to TFGATE_ENVIRONMENTS.
# APPLY_JOBS
tfgate-drift:
  extends: .tfgate-cloud
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - tfgate drift --all --real ${TFGATE_SANDBOX:+--sandbox}
