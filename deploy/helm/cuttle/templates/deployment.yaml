{{- $topology := .Values.topology }}
{{- $selector := include "cuttle.selector" (list . "agent") }}
{{- /*
A load balancer sends to a node until its health checks fail, and kube-proxy passes that traffic to a
terminating pod only while all of its containers are ready. SIGTERM would end that, so it is put off.
*/}}
{{- $external := include "cuttle.isExternal" . }}
{{- $sleep := empty $external | ternary 0 .Values.rollout.preStopSleepSeconds | int }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cuttle.metadata" (list . "agent" "cuttle") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  {{- if $external }}
  minReadySeconds: {{ .Values.rollout.minReadySeconds }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) .Values.pod.labels | toYaml | nindent 8 }}
      annotations:
        cuttle.dev/config-checksum: {{ include "cuttle.config" . | sha256sum | quote }}
        kubectl.kubernetes.io/default-container: agent
        {{- with .Values.pod.annotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: cuttle
      # Only the agent's container gets the token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ include "cuttle.graceSeconds" . | add $sleep }}
      {{- $fields := pick .Values.pod "affinity" "nodeSelector" "priorityClassName" "securityContext" "tolerations" "topologySpreadConstraints" }}
      {{- include "cuttle.fields" (set $fields "imagePullSecrets" .Values.imagePullSecrets) | nindent 6 }}
      {{- if not .Values.pod.topologySpreadConstraints }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      {{- end }}
      containers:
        - name: agent
          {{- include "cuttle.image" . | nindent 10 }}
          command: [cuttle, serve]
          args:
            - --config=/etc/cuttle/cuttle.yaml
            - --admin=:9901
            - --metrics-token-file=/etc/cuttle-metrics/token
            - --log-level={{ .Values.logLevel }}
            {{- if ne $topology "colocated" }}
            - --proxy=external
            - --tls-dir=/var/run/cuttle
            {{- else if .Values.proxy.workers }}
            - --workers={{ .Values.proxy.workers }}
            {{- end }}
            {{- if eq $topology "edge" }}
            - --supervise
            - --startup-seconds={{ .Values.rollout.minReadySeconds }}
            {{- end }}
            {{- if ne $topology "agent" }}
            - --edge-service=cuttle
            {{- end }}
            {{- if .Values.operator.enabled }}
            - --dedicated-discovery=:9905
            {{- end }}
            {{- range .Values.agent.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: agent-admin, containerPort: 9901}
            {{- if .Values.operator.enabled }}
            - {name: discovery, containerPort: 9905}
            {{- end }}
          {{- if eq $topology "edge" }}
          # Once an agent has lasted, the proxy alone decides whether the pod is ready. A container
          # that the kubelet restarts makes its pod unready, so --supervise restarts the agent in it.
          startupProbe:
            httpGet: {path: /startupz, port: agent-admin}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          {{- else }}
          {{- include "cuttle.probes" "agent-admin" | nindent 10 }}
          {{- end }}
          {{- with $sleep }}
          lifecycle: {preStop: {sleep: {seconds: {{ . }}}}}
          {{- end }}
          {{- include "cuttle.env" .Values.agent.env | nindent 10 }}
          {{- $fields = pick .Values.agent "envFrom" "resources" "securityContext" }}
          {{- if eq $topology "colocated" }}
          {{- $_ := set $fields "resources" .Values.proxy.resources }}
          {{- end }}
          {{- include "cuttle.fields" $fields | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/cuttle, readOnly: true}
            - {name: metrics-token, mountPath: /etc/cuttle-metrics, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- if ne $topology "colocated" }}
            - {name: tls, mountPath: /var/run/cuttle}
            {{- end }}
            {{- with .Values.agent.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- if eq $topology "edge" }}
        - name: proxy
          {{- include "cuttle.image" . | nindent 10 }}
          command: [cuttle-proxy]
          args:
            - --tls-dir=/var/run/cuttle
            - --admin=:9904
            - --metrics-token-file=/etc/cuttle-metrics/token
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.proxy.workers | default .Values.config.gateway.workers }}
            - --workers={{ . }}
            {{- end }}
            {{- range .Values.proxy.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: proxy-admin, containerPort: 9904}
          {{- include "cuttle.probes" "proxy-admin" | nindent 10 }}
          {{- with $sleep }}
          lifecycle: {preStop: {sleep: {seconds: {{ . }}}}}
          {{- end }}
          {{- include "cuttle.env" .Values.proxy.env | nindent 10 }}
          {{- include "cuttle.fields" (pick .Values.proxy "envFrom" "resources" "securityContext") | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tls, mountPath: /var/run/cuttle, readOnly: true}
            - {name: metrics-token, mountPath: /etc/cuttle-metrics, readOnly: true}
            {{- with .Values.proxy.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- end }}
      volumes:
        - name: config
          configMap: {name: cuttle}
        - name: metrics-token
          secret: {secretName: cuttle-metrics, optional: true}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        {{- if ne $topology "colocated" }}
        - name: tls
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        {{- end }}
        {{- with .Values.pod.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
