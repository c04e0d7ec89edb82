apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Chart.Name }}}
