{{- if and (eq .Values.role "hub") .Values.member }}
{{- fail "member has no use in a hub: set role=agent too" }}
{{- end }}
{{- if and (eq .Values.role "hub") .Values.fleet }}
{{- fail "fleet has no use in a hub: set role=agent too" }}
{{- end }}
{{- $deployment := .Files.Get (printf "generated/%s-deployment.yaml" .Values.role) | fromYaml }}
{{- $pod := $deployment.spec.template }}
{{- $container := first $pod.spec.containers }}
{{- $args := list }}
{{- range $container.args }}
{{- if eq . "MEMBER" }}
{{- $args = append $args (required "set member to the name that this cluster joined under" $.Values.member) }}
{{- with $.Values.fleet }}
{{- $args = concat $args (list "--fleet" .) }}
{{- $_ := set $deployment.metadata "namespace" (printf "slipway-fleet-%s" .) }}
{{- end }}
{{- else }}
{{- $args = append $args . }}
{{- end }}
{{- end }}
{{- $_ := set $container "args" (concat $args .Values.extraArgs) }}
{{- $_ = set $container "image" (required "set image to where you pushed the image from `make image`" .Values.image) }}
{{- $_ = mergeOverwrite $container.resources .Values.resources }}
{{- with .Values.env }}
{{- $_ = set $container "env" (concat (default list $container.env) .) }}
{{- end }}
{{- with .Values.podAnnotations }}
{{- $_ = set $pod.metadata "annotations" . }}
{{- end }}
{{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- if $value }}
{{- $_ = set $pod.spec $field $value }}
{{- end }}
{{- end }}
{{ toYaml $deployment }}
