apiVersion: db.example/v1
kind: Database
metadata: {name: {{ include "lib.name" . }}}
spec: {size: {{ .Values.size }}, region: {{ .Values.global.region }}}
