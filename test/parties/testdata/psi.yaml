apiVersion: kuscia.secretflow/v1alpha1
kind: AppImage
metadata: {name: psi}
spec:
  image: {name: registry.example/psi, tag: latest}
  configTemplates:
    psi.conf: '{{.KUSCIA_DOMAIN_ID}} {{.LICENCE}} "{{.INPUT_CONFIG}}" {{{.INPUT_CONFIG.key}}}'
  deployTemplates:
    - name: psi
      replicas: 1
      spec:
        containers:
          - name: psi
            workingDir: /work
            configVolumeMounts: [{mountPath: /work/psi.conf, subPath: psi.conf}]
            ports: [{name: link, protocol: HTTP, scope: Cluster}]
---
apiVersion: kuscia.secretflow/v1alpha1
kind: KusciaDeployment
metadata: {name: psi, namespace: cross-domain}
spec:
  initiator: alice
  inputConfig: '{"key": "id"}'
  parties:
    - {appImageRef: psi, domainID: alice}
    - appImageRef: psi
      domainID: bob
      template:
        replicas: 2
        spec:
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 10
                  podAffinityTerm: {topologyKey: rack, labelSelector: {matchLabels: {app: anything}}}
