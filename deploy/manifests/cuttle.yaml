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
      ingress:
        http_port: 80
        https_port: 443
        publish_status: true
        ssl_passthrough: false
        watch_without_class: false
      ingress_classes:
      - cuttle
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
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list, watch]
  # To report the release of Gateway API in the GatewayClass's status.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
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
  - apiGroups: [gateway.networking.x-k8s.io]
    resources:
      - xbackends
      - xbackendtrafficpolicies
      - xtelemetrypolicies
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.x-k8s.io]
    resources:
      - xbackends/status
      - xbackendtrafficpolicies/status
      - xtelemetrypolicies/status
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
  - apiGroups: [inference.networking.k8s.io]
    resources:
      - inferencepools
    verbs: [get, list, watch]
  - apiGroups: [inference.networking.k8s.io]
    resources:
      - inferencepools/status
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
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [patch]
  # An Ingress has no conditions.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # Other gateways' policies, to warn of those that target Cuttle's routes.
  - apiGroups: [agentgateway.dev]
    resources: [agentgatewaypolicies]
    verbs: [list]
  - apiGroups: [gateway.envoyproxy.io]
    resources: [backendtrafficpolicies, clienttrafficpolicies, envoyextensionpolicies, securitypolicies]
    verbs: [list]
  - apiGroups: [gateway.kgateway.dev]
    resources: [trafficpolicies]
    verbs: [list]
  - apiGroups: [gateway.nginx.org]
    resources: [clientsettingspolicies, ratelimitpolicies]
    verbs: [list]
  - apiGroups: [kuadrant.io]
    resources: [authpolicies, ratelimitpolicies]
    verbs: [list]
  - apiGroups: [security.istio.io]
    resources: [authorizationpolicies, requestauthentications]
    verbs: [list]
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
  # The record of Ingresses' hosts and ports.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["cuttle-octopus-ingress"]
    verbs: [get, create, patch]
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
  externalTrafficPolicy: Local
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
  minReadySeconds: 10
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
        cuttle.dev/config-checksum: "94d8845181d13409d30db4fb989ab5a871c5f08a3fa1a0375f8ce14cc39a49e1"
        kubectl.kubernetes.io/default-container: agent
    spec:
      serviceAccountName: cuttle
      # Only the agent's container gets the token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 105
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
            - --metrics-token-file=/etc/cuttle-metrics/token
            - --log-level=info
            - --proxy=external
            - --tls-dir=/var/run/cuttle
            - --supervise
            - --startup-seconds=10
            - --edge-service=cuttle
            - --dedicated-discovery=:9905
          ports:
            - {name: agent-admin, containerPort: 9901}
            - {name: discovery, containerPort: 9905}
          # Once an agent has lasted, the proxy alone decides whether the pod is ready. A container
          # that the kubelet restarts makes its pod unready, so --supervise restarts the agent in it.
          startupProbe:
            httpGet: {path: /startupz, port: agent-admin}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          lifecycle: {preStop: {sleep: {seconds: 65}}}
          env:
            - name: CUTTLE_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.memory
            - name: CUTTLE_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: CUTTLE_ZONE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['topology.kubernetes.io/zone']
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
            - {name: metrics-token, mountPath: /etc/cuttle-metrics, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: tls, mountPath: /var/run/cuttle}
        - name: proxy
          image: "localhost/cuttle:main"
          imagePullPolicy: IfNotPresent
          command: [cuttle-proxy]
          args:
            - --tls-dir=/var/run/cuttle
            - --admin=:9904
            - --metrics-token-file=/etc/cuttle-metrics/token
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
            # It must fail within the pre-stop delay, or kube-proxy could send connections to closed ports.
            periodSeconds: 1
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: proxy-admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle: {preStop: {sleep: {seconds: 65}}}
          env:
            - name: CUTTLE_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.memory
            - name: CUTTLE_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: CUTTLE_ZONE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['topology.kubernetes.io/zone']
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
            - {name: metrics-token, mountPath: /etc/cuttle-metrics, readOnly: true}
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
# Source: cuttle/templates/ingress-class.yaml
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: "cuttle"
  labels:
    app.kubernetes.io/name: cuttle
    app.kubernetes.io/instance: "cuttle"
    app.kubernetes.io/component: agent
spec:
  controller: cuttle.dev/ingress-controller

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
  rollout:
    minReadySeconds: 10
    preStopSleepSeconds: 65
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.gatewayparameters.cuttle.dev
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [cuttle.dev], apiVersions: [v1alpha1], resources: [gatewayparameters], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: part1
      expression: >-
        dyn(object)['spec'].map(k1, k1 == 'autoscaling' ? dyn(object)['spec']['autoscaling'].map(k2, k2 in ['minReplicas', 'maxReplicas', 'targetCPUUtilizationPercentage'] ? '' : ' spec.autoscaling.' + k2).join('') : k1 == 'service' ? dyn(object)['spec']['service'].map(k2, k2 in ['type', 'annotations', 'externalTrafficPolicy', 'loadBalancerClass', 'loadBalancerSourceRanges', 'ipFamilies'] ? '' : ' spec.service.' + k2).join('') : k1 == 'pod' ? dyn(object)['spec']['pod'].map(k2, k2 == 'resources' ? dyn(object)['spec']['pod']['resources'].map(k3, k3 in ['requests', 'limits'] ? '' : ' spec.pod.resources.' + k3).join('') : k2 in ['nodeSelector', 'tolerations', 'affinity', 'topologySpreadConstraints', 'workers', 'logLevel'] ? '' : ' spec.pod.' + k2).join('') : k1 == 'overrides' ? dyn(object)['spec']['overrides'].map(k2, k2 in ['deployment', 'service', 'serviceAccount', 'podDisruptionBudget', 'networkPolicy'] ? '' : ' spec.overrides.' + k2).join('') : k1 in ['isolation', 'replicas'] ? '' : ' spec.' + k1).join('')
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? variables.part1 : k0 in ['apiVersion', 'kind', 'metadata'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.installations.cuttle.dev
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [cuttle.dev], apiVersions: [v1alpha1], resources: [installations], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: part1
      expression: >-
        dyn(object)['spec'].map(k1, k1 == 'imagePullSecrets' ? dyn(object)['spec']['imagePullSecrets'].map(k2, k2.map(k3, k3 in ['name'] ? '' : ' spec.imagePullSecrets[].' + k3).join('')).join('') : k1 == 'mounts' ? dyn(object)['spec']['mounts'].map(k2, k2.map(k3, k3 in ['kind', 'name', 'path'] ? '' : ' spec.mounts[].' + k3).join('')).join('') : k1 == 'rollout' ? dyn(object)['spec']['rollout'].map(k2, k2 in ['minReadySeconds', 'preStopSleepSeconds'] ? '' : ' spec.rollout.' + k2).join('') : k1 == 'certificates' ? dyn(object)['spec']['certificates'].map(k2, k2 in ['caSecretName', 'propagationDelay'] ? '' : ' spec.certificates.' + k2).join('') : k1 == 'pod' ? dyn(object)['spec']['pod'].map(k2, k2 == 'resources' ? dyn(object)['spec']['pod']['resources'].map(k3, k3 in ['requests', 'limits'] ? '' : ' spec.pod.resources.' + k3).join('') : k2 in ['nodeSelector', 'tolerations', 'affinity', 'topologySpreadConstraints', 'workers', 'logLevel'] ? '' : ' spec.pod.' + k2).join('') : k1 in ['variant', 'registry', 'imagePath', 'imageTag', 'imagePullPolicy', 'mixedProtocolServices'] ? '' : ' spec.' + k1).join('')
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? variables.part1 : k0 in ['apiVersion', 'kind', 'metadata'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.octopusgateways.gateway.octopus.io
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [gateway.octopus.io], apiVersions: [v1alpha1], resources: [octopusgateways], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: part1
      expression: >-
        dyn(object)['spec']['defaultPolicy'].map(k2, k2 == 'rateLimit' ? dyn(object)['spec']['defaultPolicy']['rateLimit'].map(k3, k3 in ['requests', 'windowSeconds'] ? '' : ' spec.defaultPolicy.rateLimit.' + k3).join('') : k2 == 'cors' ? dyn(object)['spec']['defaultPolicy']['cors'].map(k3, k3 in ['allowedOrigins', 'allowedMethods', 'allowedHeaders', 'allowCredentials', 'maxAge'] ? '' : ' spec.defaultPolicy.cors.' + k3).join('') : k2 in ['authProvider', 'timeoutSeconds'] ? '' : ' spec.defaultPolicy.' + k2).join('')
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? dyn(object)['spec'].map(k1, k1 == 'defaultPolicy' ? variables.part1 : k1 in ['listen', 'gatewayClassName', 'hostnames', 'defaultAuthProvider', 'isolation', 'farpBinding'] ? '' : ' spec.' + k1).join('') : k0 in ['apiVersion', 'kind', 'metadata', 'status'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.octopuspolicies.gateway.octopus.io
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [gateway.octopus.io], apiVersions: [v1alpha1], resources: [octopuspolicies], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? dyn(object)['spec'].map(k1, k1 == 'targetRef' ? dyn(object)['spec']['targetRef'].map(k2, k2 in ['group', 'kind', 'name', 'sectionName'] ? '' : ' spec.targetRef.' + k2).join('') : k1 == 'rateLimit' ? dyn(object)['spec']['rateLimit'].map(k2, k2 in ['requests', 'windowSeconds'] ? '' : ' spec.rateLimit.' + k2).join('') : k1 in ['authProvider', 'plugins', 'scriptRef', 'overrideRoute'] ? '' : ' spec.' + k1).join('') : k0 in ['apiVersion', 'kind', 'metadata', 'status'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.octopusroutes.gateway.octopus.io
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [gateway.octopus.io], apiVersions: [v1alpha1], resources: [octopusroutes], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: part1
      expression: >-
        dyn(object)['spec']['convention'].map(k2, k2 == 'scriptRef' ? dyn(object)['spec']['convention']['scriptRef'].map(k3, k3 in ['name', 'key', 'namespace'] ? '' : ' spec.convention.scriptRef.' + k3).join('') : k2 == 'routeRules' ? dyn(object)['spec']['convention']['routeRules'].map(k3, k3.map(k4, k4 in ['pathPrefix', 'stripPrefix', 'addPrefix', 'serviceOverride', 'portOverride'] ? '' : ' spec.convention.routeRules[].' + k4).join('')).join('') : k2 in ['baseDomain', 'port', 'layout', 'defaultService', 'script', 'backendStrategy'] ? '' : ' spec.convention.' + k2).join('')
    - name: part2
      expression: >-
        dyn(object)['spec'].map(k1, k1 == 'rateLimit' ? dyn(object)['spec']['rateLimit'].map(k2, k2 in ['requests', 'windowSeconds'] ? '' : ' spec.rateLimit.' + k2).join('') : k1 == 'convention' ? variables.part1 : k1 in ['path', 'methods', 'upstream', 'parentRefs', 'priority', 'stripPrefix', 'addPrefix', 'pathMode', 'upstreamOrigin', 'tlsVerify', 'rewriteRedirects', 'rewriteCookiePath', 'authProvider', 'skipAuth', 'requireRoles', 'requireScopes', 'authzRule', 'timeoutSeconds', 'plugins', 'scriptRef'] ? '' : ' spec.' + k1).join('')
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? variables.part2 : k0 in ['apiVersion', 'kind', 'metadata', 'status'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.octopusupstreams.gateway.octopus.io
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [gateway.octopus.io], apiVersions: [v1alpha1], resources: [octopusupstreams], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? dyn(object)['spec'].map(k1, k1 == 'targets' ? dyn(object)['spec']['targets'].map(k2, k2.map(k3, k3 in ['host', 'port', 'weight'] ? '' : ' spec.targets[].' + k3).join('')).join('') : k1 in ['lbStrategy'] ? '' : ' spec.' + k1).join('') : k0 in ['apiVersion', 'kind', 'metadata', 'status'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cuttle.cuttle-system.known-fields.trafficpolicies.cuttle.dev
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [cuttle.dev], apiVersions: [v1alpha1], resources: [trafficpolicies], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:
    - name: part1
      expression: >-
        dyn(object)['spec']['defaults']['transform']['firstSteps'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.transform.firstSteps[].when[].' + k7).join('')).join('') : k5 == 'set' ? k4['set'].map(k6, k6 in ['name', 'value'] ? '' : ' spec.defaults.transform.firstSteps[].set.' + k6).join('') : k5 == 'rewrite' ? k4['rewrite'].map(k6, k6 in ['regex', 'to', 'flag'] ? '' : ' spec.defaults.transform.firstSteps[].rewrite.' + k6).join('') : k5 == 'respond' ? k4['respond'].map(k6, k6 in ['status', 'text', 'location'] ? '' : ' spec.defaults.transform.firstSteps[].respond.' + k6).join('') : k5 == 'then' ? k4['then'].map(k6, k6.map(k7, k7 == 'when' ? k6['when'].map(k8, k8.map(k9, k9 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.transform.firstSteps[].then[].when[].' + k9).join('')).join('') : k7 == 'set' ? k6['set'].map(k8, k8 in ['name', 'value'] ? '' : ' spec.defaults.transform.firstSteps[].then[].set.' + k8).join('') : k7 == 'rewrite' ? k6['rewrite'].map(k8, k8 in ['regex', 'to', 'flag'] ? '' : ' spec.defaults.transform.firstSteps[].then[].rewrite.' + k8).join('') : k7 == 'respond' ? k6['respond'].map(k8, k8 in ['status', 'text', 'location'] ? '' : ' spec.defaults.transform.firstSteps[].then[].respond.' + k8).join('') : k7 in ['stop'] ? '' : ' spec.defaults.transform.firstSteps[].then[].' + k7).join('')).join('') : k5 in ['stop'] ? '' : ' spec.defaults.transform.firstSteps[].' + k5).join('')).join('')
    - name: part2
      expression: >-
        dyn(object)['spec']['defaults']['transform']['steps'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.transform.steps[].when[].' + k7).join('')).join('') : k5 == 'set' ? k4['set'].map(k6, k6 in ['name', 'value'] ? '' : ' spec.defaults.transform.steps[].set.' + k6).join('') : k5 == 'rewrite' ? k4['rewrite'].map(k6, k6 in ['regex', 'to', 'flag'] ? '' : ' spec.defaults.transform.steps[].rewrite.' + k6).join('') : k5 == 'respond' ? k4['respond'].map(k6, k6 in ['status', 'text', 'location'] ? '' : ' spec.defaults.transform.steps[].respond.' + k6).join('') : k5 == 'then' ? k4['then'].map(k6, k6.map(k7, k7 == 'when' ? k6['when'].map(k8, k8.map(k9, k9 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.transform.steps[].then[].when[].' + k9).join('')).join('') : k7 == 'set' ? k6['set'].map(k8, k8 in ['name', 'value'] ? '' : ' spec.defaults.transform.steps[].then[].set.' + k8).join('') : k7 == 'rewrite' ? k6['rewrite'].map(k8, k8 in ['regex', 'to', 'flag'] ? '' : ' spec.defaults.transform.steps[].then[].rewrite.' + k8).join('') : k7 == 'respond' ? k6['respond'].map(k8, k8 in ['status', 'text', 'location'] ? '' : ' spec.defaults.transform.steps[].then[].respond.' + k8).join('') : k7 in ['stop'] ? '' : ' spec.defaults.transform.steps[].then[].' + k7).join('')).join('') : k5 in ['stop'] ? '' : ' spec.defaults.transform.steps[].' + k5).join('')).join('')
    - name: part3
      expression: >-
        dyn(object)['spec']['defaults']['transform']['lastSteps'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.transform.lastSteps[].when[].' + k7).join('')).join('') : k5 == 'set' ? k4['set'].map(k6, k6 in ['name', 'value'] ? '' : ' spec.defaults.transform.lastSteps[].set.' + k6).join('') : k5 == 'rewrite' ? k4['rewrite'].map(k6, k6 in ['regex', 'to', 'flag'] ? '' : ' spec.defaults.transform.lastSteps[].rewrite.' + k6).join('') : k5 == 'respond' ? k4['respond'].map(k6, k6 in ['status', 'text', 'location'] ? '' : ' spec.defaults.transform.lastSteps[].respond.' + k6).join('') : k5 == 'then' ? k4['then'].map(k6, k6.map(k7, k7 == 'when' ? k6['when'].map(k8, k8.map(k9, k9 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.transform.lastSteps[].then[].when[].' + k9).join('')).join('') : k7 == 'set' ? k6['set'].map(k8, k8 in ['name', 'value'] ? '' : ' spec.defaults.transform.lastSteps[].then[].set.' + k8).join('') : k7 == 'rewrite' ? k6['rewrite'].map(k8, k8 in ['regex', 'to', 'flag'] ? '' : ' spec.defaults.transform.lastSteps[].then[].rewrite.' + k8).join('') : k7 == 'respond' ? k6['respond'].map(k8, k8 in ['status', 'text', 'location'] ? '' : ' spec.defaults.transform.lastSteps[].then[].respond.' + k8).join('') : k7 in ['stop'] ? '' : ' spec.defaults.transform.lastSteps[].then[].' + k7).join('')).join('') : k5 in ['stop'] ? '' : ' spec.defaults.transform.lastSteps[].' + k5).join('')).join('')
    - name: part4
      expression: >-
        dyn(object)['spec']['defaults']['mtls'].map(k3, k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['mtls']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.mtls.caCertificateRef.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['defaults']['mtls']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.defaults.mtls.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['defaults']['mtls']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.mtls.cache.' + k4).join('') : k3 in ['caCertificates', 'identity', 'roles', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.defaults.mtls.' + k3).join('')
    - name: part5
      expression: >-
        dyn(object)['spec']['defaults']['jwt'].map(k3, k3 == 'secretRef' ? dyn(object)['spec']['defaults']['jwt']['secretRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.jwt.secretRef.' + k4).join('') : k3 == 'publicKeyRef' ? dyn(object)['spec']['defaults']['jwt']['publicKeyRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.jwt.publicKeyRef.' + k4).join('') : k3 == 'jwksRef' ? dyn(object)['spec']['defaults']['jwt']['jwksRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.jwt.jwksRef.' + k4).join('') : k3 == 'jwksTokenRef' ? dyn(object)['spec']['defaults']['jwt']['jwksTokenRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.jwt.jwksTokenRef.' + k4).join('') : k3 == 'refresh' ? dyn(object)['spec']['defaults']['jwt']['refresh'].map(k4, k4 in ['interval', 'minInterval', 'maxStale', 'timeout'] ? '' : ' spec.defaults.jwt.refresh.' + k4).join('') : k3 == 'token' ? dyn(object)['spec']['defaults']['jwt']['token'].map(k4, k4 in ['header', 'prefix', 'cookie', 'queryParameter'] ? '' : ' spec.defaults.jwt.token.' + k4).join('') : k3 == 'claims' ? dyn(object)['spec']['defaults']['jwt']['claims'].map(k4, k4 in ['subject', 'name', 'roles', 'scopes'] ? '' : ' spec.defaults.jwt.claims.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['defaults']['jwt']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.defaults.jwt.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['defaults']['jwt']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.jwt.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['jwt']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.jwt.caCertificateRef.' + k4).join('') : k3 in ['publicKey', 'jwks', 'jwksUrl', 'discovery', 'issuer', 'algorithms', 'types', 'leeway', 'audiences', 'requiredScopes', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.defaults.jwt.' + k3).join('')
    - name: part6
      expression: >-
        dyn(object)['spec']['defaults']['apiKey'].map(k3, k3 == 'keys' ? dyn(object)['spec']['defaults']['apiKey']['keys'].map(k4, k4.map(k5, k5 == 'keyRef' ? k4['keyRef'].map(k6, k6 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.apiKey.keys[].keyRef.' + k6).join('') : k5 in ['name', 'roles', 'scopes', 'requestsPerMinute'] ? '' : ' spec.defaults.apiKey.keys[].' + k5).join('')).join('') : k3 == 'validator' ? dyn(object)['spec']['defaults']['apiKey']['validator'].map(k4, k4 in ['url', 'timeout'] ? '' : ' spec.defaults.apiKey.validator.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['defaults']['apiKey']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.defaults.apiKey.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['defaults']['apiKey']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.apiKey.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['apiKey']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.apiKey.caCertificateRef.' + k4).join('') : k3 in ['header', 'queryParameter', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.defaults.apiKey.' + k3).join('')
    - name: part7
      expression: >-
        dyn(object)['spec']['defaults']['basicAuth'].map(k3, k3 == 'htpasswdRef' ? dyn(object)['spec']['defaults']['basicAuth']['htpasswdRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.basicAuth.htpasswdRef.' + k4).join('') : k3 == 'users' ? dyn(object)['spec']['defaults']['basicAuth']['users'].map(k4, k4.map(k5, k5 == 'hashRef' ? k4['hashRef'].map(k6, k6 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.basicAuth.users[].hashRef.' + k6).join('') : k5 in ['name'] ? '' : ' spec.defaults.basicAuth.users[].' + k5).join('')).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['defaults']['basicAuth']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.defaults.basicAuth.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['defaults']['basicAuth']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.basicAuth.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['basicAuth']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.basicAuth.caCertificateRef.' + k4).join('') : k3 in ['legacyHashes', 'realm', 'roles', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.defaults.basicAuth.' + k3).join('')
    - name: part8
      expression: >-
        dyn(object)['spec']['defaults']['introspection'].map(k3, k3 == 'clientSecretRef' ? dyn(object)['spec']['defaults']['introspection']['clientSecretRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.introspection.clientSecretRef.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['introspection']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.introspection.caCertificateRef.' + k4).join('') : k3 == 'tenant' ? dyn(object)['spec']['defaults']['introspection']['tenant'].map(k4, k4 in ['baseDomain', 'layout', 'namespaces', 'excludedNamespaces'] ? '' : ' spec.defaults.introspection.tenant.' + k4).join('') : k3 == 'token' ? dyn(object)['spec']['defaults']['introspection']['token'].map(k4, k4 in ['header', 'prefix', 'cookie', 'queryParameter'] ? '' : ' spec.defaults.introspection.token.' + k4).join('') : k3 == 'claims' ? dyn(object)['spec']['defaults']['introspection']['claims'].map(k4, k4 in ['subject', 'name', 'roles', 'scopes'] ? '' : ' spec.defaults.introspection.claims.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['defaults']['introspection']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.defaults.introspection.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['defaults']['introspection']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.introspection.cache.' + k4).join('') : k3 in ['url', 'clientId', 'timeout', 'audiences', 'requiredScopes', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.defaults.introspection.' + k3).join('')
    - name: part9
      expression: >-
        dyn(object)['spec']['defaults']['forwardAuth'].map(k3, k3 == 'setHeaders' ? dyn(object)['spec']['defaults']['forwardAuth']['setHeaders'].map(k4, k4.map(k5, k5 in ['name', 'value'] ? '' : ' spec.defaults.forwardAuth.setHeaders[].' + k5).join('')).join('') : k3 == 'principalFrom' ? dyn(object)['spec']['defaults']['forwardAuth']['principalFrom'].map(k4, k4 in ['subject', 'roles', 'scopes', 'separator'] ? '' : ' spec.defaults.forwardAuth.principalFrom.' + k4).join('') : k3 == 'cacheStatuses' ? dyn(object)['spec']['defaults']['forwardAuth']['cacheStatuses'].map(k4, k4.map(k5, k5 in ['status', 'ttl'] ? '' : ' spec.defaults.forwardAuth.cacheStatuses[].' + k5).join('')).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['defaults']['forwardAuth']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.defaults.forwardAuth.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['defaults']['forwardAuth']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.forwardAuth.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['forwardAuth']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.forwardAuth.caCertificateRef.' + k4).join('') : k3 in ['url', 'target', 'method', 'requestHeaders', 'responseHeaders', 'relayDenials', 'statusOnly', 'cookiesOnErrors', 'answerVariables', 'cacheKey', 'signInLocation', 'signInUrl', 'timeout', 'sessionCookies', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.defaults.forwardAuth.' + k3).join('')
    - name: part10
      expression: >-
        dyn(object)['spec']['defaults']['authorization']['opa'].map(k4, k4 == 'tokenRef' ? dyn(object)['spec']['defaults']['authorization']['opa']['tokenRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.authorization.opa.tokenRef.' + k5).join('') : k4 == 'cache' ? dyn(object)['spec']['defaults']['authorization']['opa']['cache'].map(k5, k5 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.authorization.opa.cache.' + k5).join('') : k4 in ['url', 'requestHeaders', 'timeout', 'failOpen'] ? '' : ' spec.defaults.authorization.opa.' + k4).join('')
    - name: part11
      expression: >-
        dyn(object)['spec']['defaults']['authorization']['authzen'].map(k4, k4 == 'tokenRef' ? dyn(object)['spec']['defaults']['authorization']['authzen']['tokenRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.authorization.authzen.tokenRef.' + k5).join('') : k4 == 'cache' ? dyn(object)['spec']['defaults']['authorization']['authzen']['cache'].map(k5, k5 in ['ttl', 'maxEntries'] ? '' : ' spec.defaults.authorization.authzen.cache.' + k5).join('') : k4 in ['subjectType', 'resourceType', 'url', 'requestHeaders', 'timeout', 'failOpen'] ? '' : ' spec.defaults.authorization.authzen.' + k4).join('')
    - name: part12
      expression: >-
        dyn(object)['spec']['defaults']['authorization'].map(k3, k3 == 'rules' ? dyn(object)['spec']['defaults']['authorization']['rules'].map(k4, k4.map(k5, k5 in ['action', 'name', 'methods', 'paths', 'principals', 'roles', 'scopes', 'claims'] ? '' : ' spec.defaults.authorization.rules[].' + k5).join('')).join('') : k3 == 'opa' ? variables.part10 : k3 == 'authzen' ? variables.part11 : k3 == 'route' ? dyn(object)['spec']['defaults']['authorization']['route'].map(k4, k4 in ['upstream', 'metadata'] ? '' : ' spec.defaults.authorization.route.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['authorization']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.authorization.caCertificateRef.' + k4).join('') : k3 in ['roles', 'scopes', 'defaultAction', 'allowAnonymous', 'errorFormat'] ? '' : ' spec.defaults.authorization.' + k3).join('')
    - name: part13
      expression: >-
        dyn(object)['spec']['defaults']['rateLimit'].map(k3, k3 == 'store' ? dyn(object)['spec']['defaults']['rateLimit']['store'].map(k4, k4 == 'passwordRef' ? dyn(object)['spec']['defaults']['rateLimit']['store']['passwordRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.rateLimit.store.passwordRef.' + k5).join('') : k4 in ['address', 'username', 'database', 'timeout', 'failOpen'] ? '' : ' spec.defaults.rateLimit.store.' + k4).join('') : k3 in ['requests', 'window', 'algorithm', 'burst', 'by', 'header', 'ipv4Prefix', 'ipv6Prefix', 'principals', 'exemptAddresses', 'status', 'maxKeys', 'scope', 'errorFormat'] ? '' : ' spec.defaults.rateLimit.' + k3).join('')
    - name: part14
      expression: >-
        dyn(object)['spec']['defaults']['extProc'].map(k3, k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['extProc']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.extProc.caCertificateRef.' + k4).join('') : k3 == 'request' ? dyn(object)['spec']['defaults']['extProc']['request'].map(k4, k4 in ['headers', 'body', 'trailers'] ? '' : ' spec.defaults.extProc.request.' + k4).join('') : k3 == 'response' ? dyn(object)['spec']['defaults']['extProc']['response'].map(k4, k4 in ['headers', 'body', 'trailers'] ? '' : ' spec.defaults.extProc.response.' + k4).join('') : k3 in ['url', 'timeout', 'maxBodyBytes', 'failOpen', 'allowModeOverride', 'allowAmbiguousPaths'] ? '' : ' spec.defaults.extProc.' + k3).join('')
    - name: part15
      expression: >-
        dyn(object)['spec']['defaults']['filters'].map(k3, k3.map(k4, k4 == 'credentials' ? k3['credentials'].map(k5, k5.map(k6, k6 == 'secretRef' ? k5['secretRef'].map(k7, k7 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.filters[].credentials[].secretRef.' + k7).join('') : k6 in ['name'] ? '' : ' spec.defaults.filters[].credentials[].' + k6).join('')).join('') : k4 == 'caCertificateRef' ? k3['caCertificateRef'].map(k5, k5 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.filters[].caCertificateRef.' + k5).join('') : k4 in ['name', 'id', 'config', 'timeout'] ? '' : ' spec.defaults.filters[].' + k4).join('')).join('')
    - name: part16
      expression: >-
        dyn(object)['spec']['defaults']['relocate'].map(k3, k3 == 'replaceRedirects' ? dyn(object)['spec']['defaults']['relocate']['replaceRedirects'].map(k4, k4.map(k5, k5 in ['from', 'regex', 'to'] ? '' : ' spec.defaults.relocate.replaceRedirects[].' + k5).join('')).join('') : k3 == 'replaceCookieDomains' ? dyn(object)['spec']['defaults']['relocate']['replaceCookieDomains'].map(k4, k4.map(k5, k5 in ['from', 'regex', 'to'] ? '' : ' spec.defaults.relocate.replaceCookieDomains[].' + k5).join('')).join('') : k3 == 'replaceCookiePaths' ? dyn(object)['spec']['defaults']['relocate']['replaceCookiePaths'].map(k4, k4.map(k5, k5 in ['from', 'regex', 'to'] ? '' : ' spec.defaults.relocate.replaceCookiePaths[].' + k5).join('')).join('') : k3 in ['stripPrefix', 'addPrefix', 'redirects', 'cookiePath', 'redirectBase'] ? '' : ' spec.defaults.relocate.' + k3).join('')
    - name: part17
      expression: >-
        dyn(object)['spec']['defaults']['headers'].map(k3, k3 == 'variables' ? dyn(object)['spec']['defaults']['headers']['variables'].map(k4, k4.map(k5, k5 in ['name', 'value'] ? '' : ' spec.defaults.headers.variables[].' + k5).join('')).join('') : k3 == 'request' ? dyn(object)['spec']['defaults']['headers']['request'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.headers.request[].when[].' + k7).join('')).join('') : k5 in ['name', 'action', 'value'] ? '' : ' spec.defaults.headers.request[].' + k5).join('')).join('') : k3 == 'response' ? dyn(object)['spec']['defaults']['headers']['response'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.defaults.headers.response[].when[].' + k7).join('')).join('') : k5 in ['statuses', 'contentTypes', 'secondsFromNow', 'name', 'action', 'value'] ? '' : ' spec.defaults.headers.response[].' + k5).join('')).join('') : ' spec.defaults.headers.' + k3).join('')
    - name: part18
      expression: >-
        dyn(object)['spec']['defaults']['errorPages'].map(k3, k3 == 'reply' ? dyn(object)['spec']['defaults']['errorPages']['reply'].map(k4, k4 == 'bodyRef' ? dyn(object)['spec']['defaults']['errorPages']['reply']['bodyRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.errorPages.reply.bodyRef.' + k5).join('') : k4 in ['status', 'body', 'contentType', 'headers'] ? '' : ' spec.defaults.errorPages.reply.' + k4).join('') : k3 == 'pages' ? dyn(object)['spec']['defaults']['errorPages']['pages'].map(k4, k4.map(k5, k5 == 'bodyRef' ? k4['bodyRef'].map(k6, k6 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.errorPages.pages[].bodyRef.' + k6).join('') : k5 in ['statuses', 'causes', 'status', 'body', 'contentType', 'headers'] ? '' : ' spec.defaults.errorPages.pages[].' + k5).join('')).join('') : k3 == 'service' ? dyn(object)['spec']['defaults']['errorPages']['service'].map(k4, k4 in ['name', 'namespace', 'port', 'statuses', 'causes', 'path', 'headers', 'timeout'] ? '' : ' spec.defaults.errorPages.service.' + k4).join('') : ' spec.defaults.errorPages.' + k3).join('')
    - name: part19
      expression: >-
        dyn(object)['spec']['defaults'].map(k2, k2 == 'clientCertificate' ? dyn(object)['spec']['defaults']['clientCertificate'].map(k3, k3 == 'caCertificateRef' ? dyn(object)['spec']['defaults']['clientCertificate']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.defaults.clientCertificate.caCertificateRef.' + k4).join('') : k3 in ['caCertificates', 'mode', 'maxIntermediates', 'subjectRegex', 'plainHttp', 'errorPage', 'forwardCertificate', 'errorFormat'] ? '' : ' spec.defaults.clientCertificate.' + k3).join('') : k2 == 'requestId' ? dyn(object)['spec']['defaults']['requestId'].map(k3, k3 in ['header', 'format', 'trustClient', 'anyClientId', 'response'] ? '' : ' spec.defaults.requestId.' + k3).join('') : k2 == 'securityHeaders' ? dyn(object)['spec']['defaults']['securityHeaders'].map(k3, k3 in ['hsts', 'csp', 'frameOptions', 'contentTypeOptions', 'xssProtection', 'referrerPolicy', 'permissionsPolicy', 'overwrite'] ? '' : ' spec.defaults.securityHeaders.' + k3).join('') : k2 == 'transform' ? dyn(object)['spec']['defaults']['transform'].map(k3, k3 == 'firstSteps' ? variables.part1 : k3 == 'steps' ? variables.part2 : k3 == 'lastSteps' ? variables.part3 : k3 in ['redirectBase', 'contentType', 'guard'] ? '' : ' spec.defaults.transform.' + k3).join('') : k2 == 'bodyLimit' ? dyn(object)['spec']['defaults']['bodyLimit'].map(k3, k3 in ['maxBytes', 'bufferBytes', 'errorFormat'] ? '' : ' spec.defaults.bodyLimit.' + k3).join('') : k2 == 'ipRules' ? dyn(object)['spec']['defaults']['ipRules'].map(k3, k3 == 'rules' ? dyn(object)['spec']['defaults']['ipRules']['rules'].map(k4, k4.map(k5, k5 in ['action', 'addresses', 'methods', 'exceptMethods'] ? '' : ' spec.defaults.ipRules.rules[].' + k5).join('')).join('') : k3 in ['allow', 'deny', 'errorFormat'] ? '' : ' spec.defaults.ipRules.' + k3).join('') : k2 == 'authentication' ? dyn(object)['spec']['defaults']['authentication'].map(k3, k3 in ['require'] ? '' : ' spec.defaults.authentication.' + k3).join('') : k2 == 'mtls' ? variables.part4 : k2 == 'jwt' ? variables.part5 : k2 == 'apiKey' ? variables.part6 : k2 == 'basicAuth' ? variables.part7 : k2 == 'introspection' ? variables.part8 : k2 == 'forwardAuth' ? variables.part9 : k2 == 'authorization' ? variables.part12 : k2 == 'rateLimit' ? variables.part13 : k2 == 'connectionLimit' ? dyn(object)['spec']['defaults']['connectionLimit'].map(k3, k3 in ['max', 'ipv6Prefix', 'exemptAddresses', 'status', 'errorFormat'] ? '' : ' spec.defaults.connectionLimit.' + k3).join('') : k2 == 'scripts' ? dyn(object)['spec']['defaults']['scripts'].map(k3, k3.map(k4, k4 == 'scriptRef' ? k3['scriptRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.defaults.scripts[].scriptRef.' + k5).join('') : k4 in ['name', 'mode', 'script', 'timeout', 'continueOnError', 'maxBodyBytes', 'message', 'errorFormat'] ? '' : ' spec.defaults.scripts[].' + k4).join('')).join('') : k2 == 'extProc' ? variables.part14 : k2 == 'filters' ? variables.part15 : k2 == 'relocate' ? variables.part16 : k2 == 'headers' ? variables.part17 : k2 == 'errorPages' ? variables.part18 : k2 == 'compression' ? dyn(object)['spec']['defaults']['compression'].map(k3, k3 in ['algorithms', 'level', 'minBytes', 'types'] ? '' : ' spec.defaults.compression.' + k3).join('') : k2 == 'bandwidthLimit' ? dyn(object)['spec']['defaults']['bandwidthLimit'].map(k3, k3 in ['bytesPerSecond', 'afterBytes', 'maxDelay'] ? '' : ' spec.defaults.bandwidthLimit.' + k3).join('') : k2 == 'timeouts' ? dyn(object)['spec']['defaults']['timeouts'].map(k3, k3 in ['request', 'backendRequest', 'responseHead', 'idle', 'send'] ? '' : ' spec.defaults.timeouts.' + k3).join('') : k2 == 'retry' ? dyn(object)['spec']['defaults']['retry'].map(k3, k3 in ['attempts', 'codes', 'backoff', 'within', 'anyMethod', 'skipErrors', 'skipTimeouts'] ? '' : ' spec.defaults.retry.' + k3).join('') : k2 == 'cookieAffinity' ? dyn(object)['spec']['defaults']['cookieAffinity'].map(k3, k3 in ['name', 'path', 'domain', 'maxAge', 'sameSite', 'secure', 'httpOnly', 'partitioned', 'expires', 'omitNoneForOldBrowsers', 'rebalance', 'keepAfterFailure'] ? '' : ' spec.defaults.cookieAffinity.' + k3).join('') : k2 == 'cors' ? dyn(object)['spec']['defaults']['cors'].map(k3, k3 in ['allowOrigins', 'allowMethods', 'allowHeaders', 'exposeHeaders', 'allowCredentials', 'maxAge'] ? '' : ' spec.defaults.cors.' + k3).join('') : k2 == 'rewrite' ? dyn(object)['spec']['defaults']['rewrite'].map(k3, k3 in ['pattern', 'substitution'] ? '' : ' spec.defaults.rewrite.' + k3).join('') : k2 == 'balancing' ? dyn(object)['spec']['defaults']['balancing'].map(k3, k3 == 'hashKey' ? dyn(object)['spec']['defaults']['balancing']['hashKey'].map(k4, k4 in ['from', 'name'] ? '' : ' spec.defaults.balancing.hashKey.' + k4).join('') : k3 in ['algorithm', 'subsetSize'] ? '' : ' spec.defaults.balancing.' + k3).join('') : k2 == 'healthCheck' ? dyn(object)['spec']['defaults']['healthCheck'].map(k3, k3 in ['protocol', 'path', 'host', 'service', 'interval', 'timeout', 'healthyThreshold', 'unhealthyThreshold'] ? '' : ' spec.defaults.healthCheck.' + k3).join('') : k2 == 'ejection' ? dyn(object)['spec']['defaults']['ejection'].map(k3, k3 in ['enabled', 'serverErrors', 'consecutiveFailures', 'duration'] ? '' : ' spec.defaults.ejection.' + k3).join('') : k2 == 'circuitBreaker' ? dyn(object)['spec']['defaults']['circuitBreaker'].map(k3, k3 in ['maxRequests', 'failurePercent', 'minRequests', 'openDuration', 'perEndpoint'] ? '' : ' spec.defaults.circuitBreaker.' + k3).join('') : k2 == 'backendConnection' ? dyn(object)['spec']['defaults']['backendConnection'].map(k3, k3 in ['timeout', 'proxyProtocol', 'http2', 'http10', 'connectionHeader'] ? '' : ' spec.defaults.backendConnection.' + k3).join('') : k2 == 'backendTls' ? dyn(object)['spec']['defaults']['backendTls'].map(k3, k3 in ['verification', 'hostname'] ? '' : ' spec.defaults.backendTls.' + k3).join('') : k2 == 'clients' ? dyn(object)['spec']['defaults']['clients'].map(k3, k3 in ['trustedProxies', 'clientAddressHeader', 'copyForwardedHeaders', 'dropUnusualHeaders', 'allowUnderscores', 'proxyProtocolFrom', 'headTimeout', 'idleTimeout', 'rejectEncodedSlashes', 'maxUdpSessions', 'http3'] ? '' : ' spec.defaults.clients.' + k3).join('') : k2 in ['disable'] ? '' : ' spec.defaults.' + k2).join('')
    - name: part20
      expression: >-
        dyn(object)['spec']['overrides']['transform']['firstSteps'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.transform.firstSteps[].when[].' + k7).join('')).join('') : k5 == 'set' ? k4['set'].map(k6, k6 in ['name', 'value'] ? '' : ' spec.overrides.transform.firstSteps[].set.' + k6).join('') : k5 == 'rewrite' ? k4['rewrite'].map(k6, k6 in ['regex', 'to', 'flag'] ? '' : ' spec.overrides.transform.firstSteps[].rewrite.' + k6).join('') : k5 == 'respond' ? k4['respond'].map(k6, k6 in ['status', 'text', 'location'] ? '' : ' spec.overrides.transform.firstSteps[].respond.' + k6).join('') : k5 == 'then' ? k4['then'].map(k6, k6.map(k7, k7 == 'when' ? k6['when'].map(k8, k8.map(k9, k9 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.transform.firstSteps[].then[].when[].' + k9).join('')).join('') : k7 == 'set' ? k6['set'].map(k8, k8 in ['name', 'value'] ? '' : ' spec.overrides.transform.firstSteps[].then[].set.' + k8).join('') : k7 == 'rewrite' ? k6['rewrite'].map(k8, k8 in ['regex', 'to', 'flag'] ? '' : ' spec.overrides.transform.firstSteps[].then[].rewrite.' + k8).join('') : k7 == 'respond' ? k6['respond'].map(k8, k8 in ['status', 'text', 'location'] ? '' : ' spec.overrides.transform.firstSteps[].then[].respond.' + k8).join('') : k7 in ['stop'] ? '' : ' spec.overrides.transform.firstSteps[].then[].' + k7).join('')).join('') : k5 in ['stop'] ? '' : ' spec.overrides.transform.firstSteps[].' + k5).join('')).join('')
    - name: part21
      expression: >-
        dyn(object)['spec']['overrides']['transform']['steps'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.transform.steps[].when[].' + k7).join('')).join('') : k5 == 'set' ? k4['set'].map(k6, k6 in ['name', 'value'] ? '' : ' spec.overrides.transform.steps[].set.' + k6).join('') : k5 == 'rewrite' ? k4['rewrite'].map(k6, k6 in ['regex', 'to', 'flag'] ? '' : ' spec.overrides.transform.steps[].rewrite.' + k6).join('') : k5 == 'respond' ? k4['respond'].map(k6, k6 in ['status', 'text', 'location'] ? '' : ' spec.overrides.transform.steps[].respond.' + k6).join('') : k5 == 'then' ? k4['then'].map(k6, k6.map(k7, k7 == 'when' ? k6['when'].map(k8, k8.map(k9, k9 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.transform.steps[].then[].when[].' + k9).join('')).join('') : k7 == 'set' ? k6['set'].map(k8, k8 in ['name', 'value'] ? '' : ' spec.overrides.transform.steps[].then[].set.' + k8).join('') : k7 == 'rewrite' ? k6['rewrite'].map(k8, k8 in ['regex', 'to', 'flag'] ? '' : ' spec.overrides.transform.steps[].then[].rewrite.' + k8).join('') : k7 == 'respond' ? k6['respond'].map(k8, k8 in ['status', 'text', 'location'] ? '' : ' spec.overrides.transform.steps[].then[].respond.' + k8).join('') : k7 in ['stop'] ? '' : ' spec.overrides.transform.steps[].then[].' + k7).join('')).join('') : k5 in ['stop'] ? '' : ' spec.overrides.transform.steps[].' + k5).join('')).join('')
    - name: part22
      expression: >-
        dyn(object)['spec']['overrides']['transform']['lastSteps'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.transform.lastSteps[].when[].' + k7).join('')).join('') : k5 == 'set' ? k4['set'].map(k6, k6 in ['name', 'value'] ? '' : ' spec.overrides.transform.lastSteps[].set.' + k6).join('') : k5 == 'rewrite' ? k4['rewrite'].map(k6, k6 in ['regex', 'to', 'flag'] ? '' : ' spec.overrides.transform.lastSteps[].rewrite.' + k6).join('') : k5 == 'respond' ? k4['respond'].map(k6, k6 in ['status', 'text', 'location'] ? '' : ' spec.overrides.transform.lastSteps[].respond.' + k6).join('') : k5 == 'then' ? k4['then'].map(k6, k6.map(k7, k7 == 'when' ? k6['when'].map(k8, k8.map(k9, k9 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.transform.lastSteps[].then[].when[].' + k9).join('')).join('') : k7 == 'set' ? k6['set'].map(k8, k8 in ['name', 'value'] ? '' : ' spec.overrides.transform.lastSteps[].then[].set.' + k8).join('') : k7 == 'rewrite' ? k6['rewrite'].map(k8, k8 in ['regex', 'to', 'flag'] ? '' : ' spec.overrides.transform.lastSteps[].then[].rewrite.' + k8).join('') : k7 == 'respond' ? k6['respond'].map(k8, k8 in ['status', 'text', 'location'] ? '' : ' spec.overrides.transform.lastSteps[].then[].respond.' + k8).join('') : k7 in ['stop'] ? '' : ' spec.overrides.transform.lastSteps[].then[].' + k7).join('')).join('') : k5 in ['stop'] ? '' : ' spec.overrides.transform.lastSteps[].' + k5).join('')).join('')
    - name: part23
      expression: >-
        dyn(object)['spec']['overrides']['mtls'].map(k3, k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['mtls']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.mtls.caCertificateRef.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['overrides']['mtls']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.overrides.mtls.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['overrides']['mtls']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.mtls.cache.' + k4).join('') : k3 in ['caCertificates', 'identity', 'roles', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.overrides.mtls.' + k3).join('')
    - name: part24
      expression: >-
        dyn(object)['spec']['overrides']['jwt'].map(k3, k3 == 'secretRef' ? dyn(object)['spec']['overrides']['jwt']['secretRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.jwt.secretRef.' + k4).join('') : k3 == 'publicKeyRef' ? dyn(object)['spec']['overrides']['jwt']['publicKeyRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.jwt.publicKeyRef.' + k4).join('') : k3 == 'jwksRef' ? dyn(object)['spec']['overrides']['jwt']['jwksRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.jwt.jwksRef.' + k4).join('') : k3 == 'jwksTokenRef' ? dyn(object)['spec']['overrides']['jwt']['jwksTokenRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.jwt.jwksTokenRef.' + k4).join('') : k3 == 'refresh' ? dyn(object)['spec']['overrides']['jwt']['refresh'].map(k4, k4 in ['interval', 'minInterval', 'maxStale', 'timeout'] ? '' : ' spec.overrides.jwt.refresh.' + k4).join('') : k3 == 'token' ? dyn(object)['spec']['overrides']['jwt']['token'].map(k4, k4 in ['header', 'prefix', 'cookie', 'queryParameter'] ? '' : ' spec.overrides.jwt.token.' + k4).join('') : k3 == 'claims' ? dyn(object)['spec']['overrides']['jwt']['claims'].map(k4, k4 in ['subject', 'name', 'roles', 'scopes'] ? '' : ' spec.overrides.jwt.claims.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['overrides']['jwt']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.overrides.jwt.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['overrides']['jwt']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.jwt.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['jwt']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.jwt.caCertificateRef.' + k4).join('') : k3 in ['publicKey', 'jwks', 'jwksUrl', 'discovery', 'issuer', 'algorithms', 'types', 'leeway', 'audiences', 'requiredScopes', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.overrides.jwt.' + k3).join('')
    - name: part25
      expression: >-
        dyn(object)['spec']['overrides']['apiKey'].map(k3, k3 == 'keys' ? dyn(object)['spec']['overrides']['apiKey']['keys'].map(k4, k4.map(k5, k5 == 'keyRef' ? k4['keyRef'].map(k6, k6 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.apiKey.keys[].keyRef.' + k6).join('') : k5 in ['name', 'roles', 'scopes', 'requestsPerMinute'] ? '' : ' spec.overrides.apiKey.keys[].' + k5).join('')).join('') : k3 == 'validator' ? dyn(object)['spec']['overrides']['apiKey']['validator'].map(k4, k4 in ['url', 'timeout'] ? '' : ' spec.overrides.apiKey.validator.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['overrides']['apiKey']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.overrides.apiKey.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['overrides']['apiKey']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.apiKey.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['apiKey']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.apiKey.caCertificateRef.' + k4).join('') : k3 in ['header', 'queryParameter', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.overrides.apiKey.' + k3).join('')
    - name: part26
      expression: >-
        dyn(object)['spec']['overrides']['basicAuth'].map(k3, k3 == 'htpasswdRef' ? dyn(object)['spec']['overrides']['basicAuth']['htpasswdRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.basicAuth.htpasswdRef.' + k4).join('') : k3 == 'users' ? dyn(object)['spec']['overrides']['basicAuth']['users'].map(k4, k4.map(k5, k5 == 'hashRef' ? k4['hashRef'].map(k6, k6 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.basicAuth.users[].hashRef.' + k6).join('') : k5 in ['name'] ? '' : ' spec.overrides.basicAuth.users[].' + k5).join('')).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['overrides']['basicAuth']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.overrides.basicAuth.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['overrides']['basicAuth']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.basicAuth.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['basicAuth']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.basicAuth.caCertificateRef.' + k4).join('') : k3 in ['legacyHashes', 'realm', 'roles', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.overrides.basicAuth.' + k3).join('')
    - name: part27
      expression: >-
        dyn(object)['spec']['overrides']['introspection'].map(k3, k3 == 'clientSecretRef' ? dyn(object)['spec']['overrides']['introspection']['clientSecretRef'].map(k4, k4 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.introspection.clientSecretRef.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['introspection']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.introspection.caCertificateRef.' + k4).join('') : k3 == 'tenant' ? dyn(object)['spec']['overrides']['introspection']['tenant'].map(k4, k4 in ['baseDomain', 'layout', 'namespaces', 'excludedNamespaces'] ? '' : ' spec.overrides.introspection.tenant.' + k4).join('') : k3 == 'token' ? dyn(object)['spec']['overrides']['introspection']['token'].map(k4, k4 in ['header', 'prefix', 'cookie', 'queryParameter'] ? '' : ' spec.overrides.introspection.token.' + k4).join('') : k3 == 'claims' ? dyn(object)['spec']['overrides']['introspection']['claims'].map(k4, k4 in ['subject', 'name', 'roles', 'scopes'] ? '' : ' spec.overrides.introspection.claims.' + k4).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['overrides']['introspection']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.overrides.introspection.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['overrides']['introspection']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.introspection.cache.' + k4).join('') : k3 in ['url', 'clientId', 'timeout', 'audiences', 'requiredScopes', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.overrides.introspection.' + k3).join('')
    - name: part28
      expression: >-
        dyn(object)['spec']['overrides']['forwardAuth'].map(k3, k3 == 'setHeaders' ? dyn(object)['spec']['overrides']['forwardAuth']['setHeaders'].map(k4, k4.map(k5, k5 in ['name', 'value'] ? '' : ' spec.overrides.forwardAuth.setHeaders[].' + k5).join('')).join('') : k3 == 'principalFrom' ? dyn(object)['spec']['overrides']['forwardAuth']['principalFrom'].map(k4, k4 in ['subject', 'roles', 'scopes', 'separator'] ? '' : ' spec.overrides.forwardAuth.principalFrom.' + k4).join('') : k3 == 'cacheStatuses' ? dyn(object)['spec']['overrides']['forwardAuth']['cacheStatuses'].map(k4, k4.map(k5, k5 in ['status', 'ttl'] ? '' : ' spec.overrides.forwardAuth.cacheStatuses[].' + k5).join('')).join('') : k3 == 'identityHeaders' ? dyn(object)['spec']['overrides']['forwardAuth']['identityHeaders'].map(k4, k4 in ['principal', 'roles', 'scopes'] ? '' : ' spec.overrides.forwardAuth.identityHeaders.' + k4).join('') : k3 == 'cache' ? dyn(object)['spec']['overrides']['forwardAuth']['cache'].map(k4, k4 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.forwardAuth.cache.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['forwardAuth']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.forwardAuth.caCertificateRef.' + k4).join('') : k3 in ['url', 'target', 'method', 'requestHeaders', 'responseHeaders', 'relayDenials', 'statusOnly', 'cookiesOnErrors', 'answerVariables', 'cacheKey', 'signInLocation', 'signInUrl', 'timeout', 'sessionCookies', 'forwardCredentials', 'provider', 'mode', 'skipPaths', 'claimHeaders', 'errorFormat'] ? '' : ' spec.overrides.forwardAuth.' + k3).join('')
    - name: part29
      expression: >-
        dyn(object)['spec']['overrides']['authorization']['opa'].map(k4, k4 == 'tokenRef' ? dyn(object)['spec']['overrides']['authorization']['opa']['tokenRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.authorization.opa.tokenRef.' + k5).join('') : k4 == 'cache' ? dyn(object)['spec']['overrides']['authorization']['opa']['cache'].map(k5, k5 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.authorization.opa.cache.' + k5).join('') : k4 in ['url', 'requestHeaders', 'timeout', 'failOpen'] ? '' : ' spec.overrides.authorization.opa.' + k4).join('')
    - name: part30
      expression: >-
        dyn(object)['spec']['overrides']['authorization']['authzen'].map(k4, k4 == 'tokenRef' ? dyn(object)['spec']['overrides']['authorization']['authzen']['tokenRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.authorization.authzen.tokenRef.' + k5).join('') : k4 == 'cache' ? dyn(object)['spec']['overrides']['authorization']['authzen']['cache'].map(k5, k5 in ['ttl', 'maxEntries'] ? '' : ' spec.overrides.authorization.authzen.cache.' + k5).join('') : k4 in ['subjectType', 'resourceType', 'url', 'requestHeaders', 'timeout', 'failOpen'] ? '' : ' spec.overrides.authorization.authzen.' + k4).join('')
    - name: part31
      expression: >-
        dyn(object)['spec']['overrides']['authorization'].map(k3, k3 == 'rules' ? dyn(object)['spec']['overrides']['authorization']['rules'].map(k4, k4.map(k5, k5 in ['action', 'name', 'methods', 'paths', 'principals', 'roles', 'scopes', 'claims'] ? '' : ' spec.overrides.authorization.rules[].' + k5).join('')).join('') : k3 == 'opa' ? variables.part29 : k3 == 'authzen' ? variables.part30 : k3 == 'route' ? dyn(object)['spec']['overrides']['authorization']['route'].map(k4, k4 in ['upstream', 'metadata'] ? '' : ' spec.overrides.authorization.route.' + k4).join('') : k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['authorization']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.authorization.caCertificateRef.' + k4).join('') : k3 in ['roles', 'scopes', 'defaultAction', 'allowAnonymous', 'errorFormat'] ? '' : ' spec.overrides.authorization.' + k3).join('')
    - name: part32
      expression: >-
        dyn(object)['spec']['overrides']['rateLimit'].map(k3, k3 == 'store' ? dyn(object)['spec']['overrides']['rateLimit']['store'].map(k4, k4 == 'passwordRef' ? dyn(object)['spec']['overrides']['rateLimit']['store']['passwordRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.rateLimit.store.passwordRef.' + k5).join('') : k4 in ['address', 'username', 'database', 'timeout', 'failOpen'] ? '' : ' spec.overrides.rateLimit.store.' + k4).join('') : k3 in ['requests', 'window', 'algorithm', 'burst', 'by', 'header', 'ipv4Prefix', 'ipv6Prefix', 'principals', 'exemptAddresses', 'status', 'maxKeys', 'scope', 'errorFormat'] ? '' : ' spec.overrides.rateLimit.' + k3).join('')
    - name: part33
      expression: >-
        dyn(object)['spec']['overrides']['extProc'].map(k3, k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['extProc']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.extProc.caCertificateRef.' + k4).join('') : k3 == 'request' ? dyn(object)['spec']['overrides']['extProc']['request'].map(k4, k4 in ['headers', 'body', 'trailers'] ? '' : ' spec.overrides.extProc.request.' + k4).join('') : k3 == 'response' ? dyn(object)['spec']['overrides']['extProc']['response'].map(k4, k4 in ['headers', 'body', 'trailers'] ? '' : ' spec.overrides.extProc.response.' + k4).join('') : k3 in ['url', 'timeout', 'maxBodyBytes', 'failOpen', 'allowModeOverride', 'allowAmbiguousPaths'] ? '' : ' spec.overrides.extProc.' + k3).join('')
    - name: part34
      expression: >-
        dyn(object)['spec']['overrides']['filters'].map(k3, k3.map(k4, k4 == 'credentials' ? k3['credentials'].map(k5, k5.map(k6, k6 == 'secretRef' ? k5['secretRef'].map(k7, k7 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.filters[].credentials[].secretRef.' + k7).join('') : k6 in ['name'] ? '' : ' spec.overrides.filters[].credentials[].' + k6).join('')).join('') : k4 == 'caCertificateRef' ? k3['caCertificateRef'].map(k5, k5 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.filters[].caCertificateRef.' + k5).join('') : k4 in ['name', 'id', 'config', 'timeout'] ? '' : ' spec.overrides.filters[].' + k4).join('')).join('')
    - name: part35
      expression: >-
        dyn(object)['spec']['overrides']['relocate'].map(k3, k3 == 'replaceRedirects' ? dyn(object)['spec']['overrides']['relocate']['replaceRedirects'].map(k4, k4.map(k5, k5 in ['from', 'regex', 'to'] ? '' : ' spec.overrides.relocate.replaceRedirects[].' + k5).join('')).join('') : k3 == 'replaceCookieDomains' ? dyn(object)['spec']['overrides']['relocate']['replaceCookieDomains'].map(k4, k4.map(k5, k5 in ['from', 'regex', 'to'] ? '' : ' spec.overrides.relocate.replaceCookieDomains[].' + k5).join('')).join('') : k3 == 'replaceCookiePaths' ? dyn(object)['spec']['overrides']['relocate']['replaceCookiePaths'].map(k4, k4.map(k5, k5 in ['from', 'regex', 'to'] ? '' : ' spec.overrides.relocate.replaceCookiePaths[].' + k5).join('')).join('') : k3 in ['stripPrefix', 'addPrefix', 'redirects', 'cookiePath', 'redirectBase'] ? '' : ' spec.overrides.relocate.' + k3).join('')
    - name: part36
      expression: >-
        dyn(object)['spec']['overrides']['headers'].map(k3, k3 == 'variables' ? dyn(object)['spec']['overrides']['headers']['variables'].map(k4, k4.map(k5, k5 in ['name', 'value'] ? '' : ' spec.overrides.headers.variables[].' + k5).join('')).join('') : k3 == 'request' ? dyn(object)['spec']['overrides']['headers']['request'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.headers.request[].when[].' + k7).join('')).join('') : k5 in ['name', 'action', 'value'] ? '' : ' spec.overrides.headers.request[].' + k5).join('')).join('') : k3 == 'response' ? dyn(object)['spec']['overrides']['headers']['response'].map(k4, k4.map(k5, k5 == 'when' ? k4['when'].map(k6, k6.map(k7, k7 in ['value', 'equals', 'matches', 'negate'] ? '' : ' spec.overrides.headers.response[].when[].' + k7).join('')).join('') : k5 in ['statuses', 'contentTypes', 'secondsFromNow', 'name', 'action', 'value'] ? '' : ' spec.overrides.headers.response[].' + k5).join('')).join('') : ' spec.overrides.headers.' + k3).join('')
    - name: part37
      expression: >-
        dyn(object)['spec']['overrides']['errorPages'].map(k3, k3 == 'reply' ? dyn(object)['spec']['overrides']['errorPages']['reply'].map(k4, k4 == 'bodyRef' ? dyn(object)['spec']['overrides']['errorPages']['reply']['bodyRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.errorPages.reply.bodyRef.' + k5).join('') : k4 in ['status', 'body', 'contentType', 'headers'] ? '' : ' spec.overrides.errorPages.reply.' + k4).join('') : k3 == 'pages' ? dyn(object)['spec']['overrides']['errorPages']['pages'].map(k4, k4.map(k5, k5 == 'bodyRef' ? k4['bodyRef'].map(k6, k6 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.errorPages.pages[].bodyRef.' + k6).join('') : k5 in ['statuses', 'causes', 'status', 'body', 'contentType', 'headers'] ? '' : ' spec.overrides.errorPages.pages[].' + k5).join('')).join('') : k3 == 'service' ? dyn(object)['spec']['overrides']['errorPages']['service'].map(k4, k4 in ['name', 'namespace', 'port', 'statuses', 'causes', 'path', 'headers', 'timeout'] ? '' : ' spec.overrides.errorPages.service.' + k4).join('') : ' spec.overrides.errorPages.' + k3).join('')
    - name: part38
      expression: >-
        dyn(object)['spec']['overrides'].map(k2, k2 == 'clientCertificate' ? dyn(object)['spec']['overrides']['clientCertificate'].map(k3, k3 == 'caCertificateRef' ? dyn(object)['spec']['overrides']['clientCertificate']['caCertificateRef'].map(k4, k4 in ['kind', 'name', 'namespace'] ? '' : ' spec.overrides.clientCertificate.caCertificateRef.' + k4).join('') : k3 in ['caCertificates', 'mode', 'maxIntermediates', 'subjectRegex', 'plainHttp', 'errorPage', 'forwardCertificate', 'errorFormat'] ? '' : ' spec.overrides.clientCertificate.' + k3).join('') : k2 == 'requestId' ? dyn(object)['spec']['overrides']['requestId'].map(k3, k3 in ['header', 'format', 'trustClient', 'anyClientId', 'response'] ? '' : ' spec.overrides.requestId.' + k3).join('') : k2 == 'securityHeaders' ? dyn(object)['spec']['overrides']['securityHeaders'].map(k3, k3 in ['hsts', 'csp', 'frameOptions', 'contentTypeOptions', 'xssProtection', 'referrerPolicy', 'permissionsPolicy', 'overwrite'] ? '' : ' spec.overrides.securityHeaders.' + k3).join('') : k2 == 'transform' ? dyn(object)['spec']['overrides']['transform'].map(k3, k3 == 'firstSteps' ? variables.part20 : k3 == 'steps' ? variables.part21 : k3 == 'lastSteps' ? variables.part22 : k3 in ['redirectBase', 'contentType', 'guard'] ? '' : ' spec.overrides.transform.' + k3).join('') : k2 == 'bodyLimit' ? dyn(object)['spec']['overrides']['bodyLimit'].map(k3, k3 in ['maxBytes', 'bufferBytes', 'errorFormat'] ? '' : ' spec.overrides.bodyLimit.' + k3).join('') : k2 == 'ipRules' ? dyn(object)['spec']['overrides']['ipRules'].map(k3, k3 == 'rules' ? dyn(object)['spec']['overrides']['ipRules']['rules'].map(k4, k4.map(k5, k5 in ['action', 'addresses', 'methods', 'exceptMethods'] ? '' : ' spec.overrides.ipRules.rules[].' + k5).join('')).join('') : k3 in ['allow', 'deny', 'errorFormat'] ? '' : ' spec.overrides.ipRules.' + k3).join('') : k2 == 'authentication' ? dyn(object)['spec']['overrides']['authentication'].map(k3, k3 in ['require'] ? '' : ' spec.overrides.authentication.' + k3).join('') : k2 == 'mtls' ? variables.part23 : k2 == 'jwt' ? variables.part24 : k2 == 'apiKey' ? variables.part25 : k2 == 'basicAuth' ? variables.part26 : k2 == 'introspection' ? variables.part27 : k2 == 'forwardAuth' ? variables.part28 : k2 == 'authorization' ? variables.part31 : k2 == 'rateLimit' ? variables.part32 : k2 == 'connectionLimit' ? dyn(object)['spec']['overrides']['connectionLimit'].map(k3, k3 in ['max', 'ipv6Prefix', 'exemptAddresses', 'status', 'errorFormat'] ? '' : ' spec.overrides.connectionLimit.' + k3).join('') : k2 == 'scripts' ? dyn(object)['spec']['overrides']['scripts'].map(k3, k3.map(k4, k4 == 'scriptRef' ? k3['scriptRef'].map(k5, k5 in ['name', 'namespace', 'key'] ? '' : ' spec.overrides.scripts[].scriptRef.' + k5).join('') : k4 in ['name', 'mode', 'script', 'timeout', 'continueOnError', 'maxBodyBytes', 'message', 'errorFormat'] ? '' : ' spec.overrides.scripts[].' + k4).join('')).join('') : k2 == 'extProc' ? variables.part33 : k2 == 'filters' ? variables.part34 : k2 == 'relocate' ? variables.part35 : k2 == 'headers' ? variables.part36 : k2 == 'errorPages' ? variables.part37 : k2 == 'compression' ? dyn(object)['spec']['overrides']['compression'].map(k3, k3 in ['algorithms', 'level', 'minBytes', 'types'] ? '' : ' spec.overrides.compression.' + k3).join('') : k2 == 'bandwidthLimit' ? dyn(object)['spec']['overrides']['bandwidthLimit'].map(k3, k3 in ['bytesPerSecond', 'afterBytes', 'maxDelay'] ? '' : ' spec.overrides.bandwidthLimit.' + k3).join('') : k2 == 'timeouts' ? dyn(object)['spec']['overrides']['timeouts'].map(k3, k3 in ['request', 'backendRequest', 'responseHead', 'idle', 'send'] ? '' : ' spec.overrides.timeouts.' + k3).join('') : k2 == 'retry' ? dyn(object)['spec']['overrides']['retry'].map(k3, k3 in ['attempts', 'codes', 'backoff', 'within', 'anyMethod', 'skipErrors', 'skipTimeouts'] ? '' : ' spec.overrides.retry.' + k3).join('') : k2 == 'cookieAffinity' ? dyn(object)['spec']['overrides']['cookieAffinity'].map(k3, k3 in ['name', 'path', 'domain', 'maxAge', 'sameSite', 'secure', 'httpOnly', 'partitioned', 'expires', 'omitNoneForOldBrowsers', 'rebalance', 'keepAfterFailure'] ? '' : ' spec.overrides.cookieAffinity.' + k3).join('') : k2 == 'cors' ? dyn(object)['spec']['overrides']['cors'].map(k3, k3 in ['allowOrigins', 'allowMethods', 'allowHeaders', 'exposeHeaders', 'allowCredentials', 'maxAge'] ? '' : ' spec.overrides.cors.' + k3).join('') : k2 == 'rewrite' ? dyn(object)['spec']['overrides']['rewrite'].map(k3, k3 in ['pattern', 'substitution'] ? '' : ' spec.overrides.rewrite.' + k3).join('') : k2 == 'balancing' ? dyn(object)['spec']['overrides']['balancing'].map(k3, k3 == 'hashKey' ? dyn(object)['spec']['overrides']['balancing']['hashKey'].map(k4, k4 in ['from', 'name'] ? '' : ' spec.overrides.balancing.hashKey.' + k4).join('') : k3 in ['algorithm', 'subsetSize'] ? '' : ' spec.overrides.balancing.' + k3).join('') : k2 == 'healthCheck' ? dyn(object)['spec']['overrides']['healthCheck'].map(k3, k3 in ['protocol', 'path', 'host', 'service', 'interval', 'timeout', 'healthyThreshold', 'unhealthyThreshold'] ? '' : ' spec.overrides.healthCheck.' + k3).join('') : k2 == 'ejection' ? dyn(object)['spec']['overrides']['ejection'].map(k3, k3 in ['enabled', 'serverErrors', 'consecutiveFailures', 'duration'] ? '' : ' spec.overrides.ejection.' + k3).join('') : k2 == 'circuitBreaker' ? dyn(object)['spec']['overrides']['circuitBreaker'].map(k3, k3 in ['maxRequests', 'failurePercent', 'minRequests', 'openDuration', 'perEndpoint'] ? '' : ' spec.overrides.circuitBreaker.' + k3).join('') : k2 == 'backendConnection' ? dyn(object)['spec']['overrides']['backendConnection'].map(k3, k3 in ['timeout', 'proxyProtocol', 'http2', 'http10', 'connectionHeader'] ? '' : ' spec.overrides.backendConnection.' + k3).join('') : k2 == 'backendTls' ? dyn(object)['spec']['overrides']['backendTls'].map(k3, k3 in ['verification', 'hostname'] ? '' : ' spec.overrides.backendTls.' + k3).join('') : k2 == 'clients' ? dyn(object)['spec']['overrides']['clients'].map(k3, k3 in ['trustedProxies', 'clientAddressHeader', 'copyForwardedHeaders', 'dropUnusualHeaders', 'allowUnderscores', 'proxyProtocolFrom', 'headTimeout', 'idleTimeout', 'rejectEncodedSlashes', 'maxUdpSessions', 'http3'] ? '' : ' spec.overrides.clients.' + k3).join('') : k2 in ['disable'] ? '' : ' spec.overrides.' + k2).join('')
    - name: unknown
      expression: >-
        dyn(object).map(k0, k0 == 'spec' ? dyn(object)['spec'].map(k1, k1 == 'targetRefs' ? dyn(object)['spec']['targetRefs'].map(k2, k2.map(k3, k3 in ['group', 'kind', 'name', 'sectionName'] ? '' : ' spec.targetRefs[].' + k3).join('')).join('') : k1 == 'defaults' ? variables.part19 : k1 == 'overrides' ? variables.part38 : ' spec.' + k1).join('') : k0 in ['apiVersion', 'kind', 'metadata', 'status'] ? '' : ' ' + k0).join('')
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.gatewayparameters.cuttle.dev
spec:
  policyName: cuttle.cuttle-system.known-fields.gatewayparameters.cuttle.dev
  validationActions: [Deny]
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.installations.cuttle.dev
spec:
  policyName: cuttle.cuttle-system.known-fields.installations.cuttle.dev
  validationActions: [Deny]
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.octopusgateways.gateway.octopus.io
spec:
  policyName: cuttle.cuttle-system.known-fields.octopusgateways.gateway.octopus.io
  validationActions: [Deny]
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.octopuspolicies.gateway.octopus.io
spec:
  policyName: cuttle.cuttle-system.known-fields.octopuspolicies.gateway.octopus.io
  validationActions: [Deny]
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.octopusroutes.gateway.octopus.io
spec:
  policyName: cuttle.cuttle-system.known-fields.octopusroutes.gateway.octopus.io
  validationActions: [Deny]
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.octopusupstreams.gateway.octopus.io
spec:
  policyName: cuttle.cuttle-system.known-fields.octopusupstreams.gateway.octopus.io
  validationActions: [Deny]
---
# Source: cuttle/templates/admission.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cuttle.cuttle-system.known-fields.trafficpolicies.cuttle.dev
spec:
  policyName: cuttle.cuttle-system.known-fields.trafficpolicies.cuttle.dev
  validationActions: [Deny]
