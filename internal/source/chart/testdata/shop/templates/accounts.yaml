{{- range list "a" "b" }}
---
{{- /* This puts the next line on that of the separator. */ -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ . }}}
{{- end }}
---
  {{ "apiVersion: v1" }}
kind: ServiceAccount
metadata: {name: indented}
---
# There is only a comment here.
