---
# Source: shop/charts/first/crds/database.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.db.example, annotations: {note: "{{ is no template }}"}}
spec:
  group: db.example
  names: {kind: Database, plural: databases}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true}]

---
# Source: shop/templates/accounts.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: a}
---
# Source: shop/templates/accounts.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: b}
---
# Source: shop/templates/accounts.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: indented}
---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: demo-shop
  namespace: prod
  labels: {"team":"web"}
data:
  release: Helm 1 true 2.0 shop/templates/config.yaml
  numbers: 3 1.2345678e+07 12345678
  port: "5432"
  absent: "0"
  app.conf: |
    release=demo
---
# Source: shop/templates/accounts.yaml
# There is only a comment here.

---
# Source: shop/charts/first/templates/database.yaml
apiVersion: db.example/v1
kind: Database
metadata: {name: demo-first}
spec: {size: 1, region: eu}

---
# Source: shop/charts/second/templates/database.yaml
apiVersion: db.example/v1
kind: Database
metadata: {name: demo-second}
spec: {size: 2, region: eu}
---
# Source: shop/templates/hook.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "1"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "shop:2.0"}]

