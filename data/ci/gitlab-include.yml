spec:
  inputs:
    tfgate_stacks:
      description: Plan these stacks, with spaces between them, and apply nothing
      default: ""
    tfgate_allow_destroy:
      description: Addresses that such a plan may destroy or replace
      default: ""
    tfgate_restore:
      description: Apply nothing, and restore the state that this stack's last apply could not save
      default: ""
---
include:
  - local: .gitlab/tfgate.yml
    inputs:
      stacks: "$[[ inputs.tfgate_stacks ]]"
      allow_destroy: "$[[ inputs.tfgate_allow_destroy ]]"
      restore: "$[[ inputs.tfgate_restore ]]"
