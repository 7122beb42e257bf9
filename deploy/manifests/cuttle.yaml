# Made from deploy/helm/cuttle by deploy/manifests/generate. Apply deploy/crds first.
apiVersion: v1
kind: Namespace
metadata:
  name: cuttle-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: cuttle/templates/scaling.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "cuttle"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: cuttle
      app.kubernetes.io/instance: "cuttle"
      app.kubernetes.io/component: agent

---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "cuttle"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
automountServiceAccountToken: false
---
# Source: cuttle/templates/operator-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "cuttle-operator"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: operator
---
# Source: cuttle/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: "cuttle"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
data:
  cuttle.yaml: |
    gateway:
      pre_stop_delay: 5s
      shutdown_timeout: 30s
    kubernetes:
      enabled: true
      gateway_class: octopus
      leader_election: true
      terminate_tls: true
      watch_namespaces: []

---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:octopus:agent
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # To learn which Gateway's proxy is calling.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [cuttle.dev]
    resources:
      - trafficpolicies
    verbs: [get, list, watch]
  - apiGroups: [cuttle.dev]
    resources:
      - trafficpolicies/status
    verbs: [patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies
      - gateways
      - grpcroutes
      - httproutes
      - listenersets
      - tcproutes
      - tlsroutes
      - udproutes
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies/status
      - gateways/status
      - grpcroutes/status
      - httproutes/status
      - listenersets/status
      - tcproutes/status
      - tlsroutes/status
      - udproutes/status
    verbs: [patch]
  - apiGroups: [gateway.octopus.io]
    resources:
      - octopusgateways
      - octopuspolicies
      - octopusroutes
      - octopusupstreams
    verbs: [get, list, watch]
  - apiGroups: [gateway.octopus.io]
    resources:
      - octopusgateways/status
      - octopuspolicies/status
      - octopusroutes/status
      - octopusupstreams/status
    verbs: [patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [referencegrants]
    verbs: [list, watch]
  - apiGroups: [cuttle.dev]
    resources: [gatewayparameters]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
---
# Source: cuttle/templates/operator-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:operator
rules:
  - apiGroups: [cuttle.dev]
    resources: [installations]
    verbs: [list, watch]
  - apiGroups: [cuttle.dev]
    resources: [cuttlestatuses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [cuttle.dev]
    resources: [cuttlestatuses/status]
    verbs: [patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, listenersets]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways/status]
    verbs: [patch]
  - apiGroups: [gateway.octopus.io]
    resources: [octopusgateways]
    verbs: [get, list, watch]
  - apiGroups: [gateway.octopus.io]
    resources: [octopusgateways/status]
    verbs: [patch]
  - apiGroups: [cuttle.dev]
    resources: [gatewayparameters]
    verbs: [list, watch]
  # What it creates.
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:octopus:agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "cuttle:octopus:agent"}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: "cuttle-system"}
---
# Source: cuttle/templates/operator-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "cuttle:operator"}
subjects:
  - {kind: ServiceAccount, name: cuttle-operator, namespace: "cuttle-system"}
---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:octopus:agent-home
  namespace: cuttle-system
rules:
  - apiGroups: [cuttle.dev]
    resources: [gatewayparameters]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [cuttle-agent-tls]
    verbs: [list, watch]
---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:octopus:agent-election
  namespace: cuttle-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["cuttle-octopus"]
    verbs: [get, update]
---
# Source: cuttle/templates/operator-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:operator-election
  namespace: cuttle-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["cuttle-operator"]
    verbs: [get, update]
---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:octopus:agent-home
  namespace: cuttle-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "cuttle:octopus:agent-home"}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: "cuttle-system"}
---
# Source: cuttle/templates/agent-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:octopus:agent-election
  namespace: cuttle-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "cuttle:octopus:agent-election"}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: "cuttle-system"}

---
# Source: cuttle/templates/operator-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/instance: cuttle
    app.kubernetes.io/name: cuttle
  name: cuttle:operator-election
  namespace: cuttle-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "cuttle:operator-election"}
subjects:
  - {kind: ServiceAccount, name: cuttle-operator, namespace: "cuttle-system"}

---
# Source: cuttle/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: "cuttle"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
  ports:
    - name: http
      port: 80
    - name: https
      port: 443
---
# Source: cuttle/templates/services.yaml
# Dedicated proxies get their snapshots here.
apiVersion: v1
kind: Service
metadata:
  name: "cuttle-agent"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  selector:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
  ports:
    - {name: discovery, port: 9905}

---
# Source: cuttle/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "cuttle"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: cuttle
      app.kubernetes.io/instance: "cuttle"
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/instance: cuttle
        app.kubernetes.io/name: cuttle
      annotations:
        cuttle.dev/config-checksum: "ce933c5aaf5f66a203e0de169653b1f7a33e0d362918250768b0eff5fca8e474"
        kubectl.kubernetes.io/default-container: agent
    spec:
      serviceAccountName: cuttle
      # Only the agent's container gets the token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "0"
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: cuttle
              app.kubernetes.io/instance: "cuttle"
              app.kubernetes.io/component: agent
      containers:
        - name: agent
          image: "localhost/cuttle:main"
          imagePullPolicy: IfNotPresent
          command: [cuttle, serve]
          args:
            - --config=/etc/cuttle/cuttle.yaml
            - --admin=:9901
            - --log-level=info
            - --proxy=external
            - --tls-dir=/var/run/cuttle
            - --edge-service=cuttle
            - --dedicated-discovery=:9905
          ports:
            - {name: agent-admin, containerPort: 9901}
            - {name: discovery, containerPort: 9905}
          # The proxy decides whether the pod is ready. It serves on while an agent starts again.
          livenessProbe:
            httpGet: {path: /livez, port: agent-admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/cuttle, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: tls, mountPath: /var/run/cuttle}
        - name: proxy
          image: "localhost/cuttle:main"
          imagePullPolicy: IfNotPresent
          command: [cuttle-proxy]
          args:
            - --tls-dir=/var/run/cuttle
            - --admin=:9904
            - --log-level=info
          ports:
            - {name: proxy-admin, containerPort: 9904}
          startupProbe:
            httpGet: {path: /startupz, port: proxy-admin}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /readyz, port: proxy-admin}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: proxy-admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsGroup: 65532
            runAsUser: 65533
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tls, mountPath: /var/run/cuttle, readOnly: true}
      volumes:
        - name: config
          configMap: {name: cuttle}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        - name: tls
          emptyDir: {medium: Memory, sizeLimit: 1Mi}

---
# Source: cuttle/templates/operator.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "cuttle-operator"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cuttle
      app.kubernetes.io/instance: "cuttle"
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cuttle
        app.kubernetes.io/instance: "cuttle"
        app.kubernetes.io/component: operator
    spec:
      serviceAccountName: cuttle-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "localhost/cuttle:main"
          imagePullPolicy: IfNotPresent
          command: [cuttle, operator]
          args:
            - --gateway-class=octopus
            - --grace-seconds=40
            - --admin=:9901
            - --log-level=info
            - --edge-service=cuttle
          ports:
            - {name: admin, containerPort: 9901}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError

---
# Source: cuttle/templates/gateway-class.yaml
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: "octopus"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  controllerName: gateway.octopus.io/gateway-controller
  parametersRef: {group: cuttle.dev, kind: GatewayParameters, namespace: "cuttle-system", name: cuttle}
---
# Source: cuttle/templates/gateway-class.yaml
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata:
  name: "cuttle"
  namespace: "cuttle-system"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  {}

---
# Source: cuttle/templates/operator.yaml
apiVersion: cuttle.dev/v1alpha1
kind: Installation
metadata:
  name: default
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: operator
spec:
  imagePath: cuttle
  imagePullPolicy: IfNotPresent
  imageTag: main
  registry: localhost
