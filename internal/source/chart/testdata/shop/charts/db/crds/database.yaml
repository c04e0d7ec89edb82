apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.db.example, annotations: {note: "{{ is no template }}"}}
spec:
  group: db.example
  names: {kind: Database, plural: databases}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true}]
