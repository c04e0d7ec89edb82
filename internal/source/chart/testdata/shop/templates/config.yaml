apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "lib.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson .Values.labels }}
data:
  release: {{ cat .Release.Service .Release.Revision .Release.IsInstall .Chart.AppVersion .Template.Name }}
  numbers: {{ cat .Values.replicas .Values.bytes .Values.id }}
  port: {{ quote .Values.database.port }}
  absent: "{{ .Values.absent }}{{ lookup "v1" "Secret" "prod" "db" | len }}"
  app.conf: |
    {{- tpl (.Files.Get "files/app.conf") . | trim | nindent 4 -}}
