apiVersion: slipway.dev/v1alpha1
kind: Release
metadata:
  name: web-staging
spec:
  namespace: staging
  placement:
    selector: {matchLabels: {slipway.dev/member: eu}}
  rollout:
    deadline: 5m
