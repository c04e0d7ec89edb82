apiVersion: slipway.dev/v1alpha1
kind: Release
metadata:
  name: web
spec:
  placement: {mode: Split}                  # the Deployment's 6 replicas are the fleet's total
  budget: {maxUnavailable: 0, maxSurge: 1}  # never under 6 ready, never over 7 pods
  rollout:
    steps:
      - {name: canary, replicas: 1, approval: {}}
    deadline: 5m
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 6
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27.4
          ports:
            - {name: http, containerPort: 80}
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: http}
