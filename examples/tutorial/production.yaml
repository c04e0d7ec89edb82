apiVersion: slipway.dev/v1alpha1
kind: Release
metadata:
  name: web
spec:
  manifests:
    from: [{release: {name: web-staging}}]  # what has completed in staging
  components: [{name: web, replicas: 6}]
  placement: {mode: Split}                  # the 6 replicas are the fleet's total
  budget: {maxUnavailable: 0, maxSurge: 1}  # never under 6 ready, never over 7 pods
  overrides:
    - selector: {matchLabels: {slipway.dev/member: us}}
      values: {greeting: howdy}
  rollout:
    steps:
      - {name: canary, replicas: 1, approval: {}}
