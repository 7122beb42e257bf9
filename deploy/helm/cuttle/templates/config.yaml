apiVersion: v1
kind: ConfigMap
metadata: {{- include "cuttle.metadata" (list . "agent" "cuttle") | nindent 2 }}
data:
  cuttle.yaml: | {{- toYaml .Values.config | nindent 4 }}
