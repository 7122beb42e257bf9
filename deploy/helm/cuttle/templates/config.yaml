apiVersion: v1
kind: ConfigMap
metadata: {{- include "cuttle.metadata" (list . "agent" "cuttle") | nindent 2 }}
data:
  cuttle.yaml: | {{- include "cuttle.config" . | nindent 4 }}
