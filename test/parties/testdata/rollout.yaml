apiVersion: apps/v1
kind: Deployment
metadata: {name: dns-cache, namespace: kube-system}
spec:
  replicas: 2
  selector: {matchLabels: {app: dns-cache}}
  template:
    metadata: {labels: {app: dns-cache}}
    spec:
      containers: [{name: cache, image: "registry.example/dns-cache:3"}]
---
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: dns-cache-rollout, namespace: kube-system}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: dns-cache}
  strategy:
    canary:
      steps: [{replicas: 1, pause: {duration: 60}}, {replicas: 100%}]
