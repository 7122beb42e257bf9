image:
  # What //deploy:image is called when it is built on the branch main.
  repository: localhost/cuttle
  tag: main
  pullPolicy: IfNotPresent
# For the chart's own pods, as in a pod: [{name: registry}]. Dedicated gateways get only those of
# operator.installation.imagePullSecrets, which their tenants can read.
imagePullSecrets: []

# edge:      an agent and a proxy, as two containers of one pod
# colocated: both in one container
# agent:     the agent alone, so every Gateway is dedicated
topology: edge

# Cuttle's config file, with any of its keys. A change rolls the pods. RBAC, the GatewayClass and the
# pods' grace period follow from the keys below.
config:
  gateway:
    pre_stop_delay: 5s
    shutdown_timeout: 30s
  kubernetes:
    enabled: true
    gateway_class: octopus
    # Empty is every namespace. Those that are listed must exist.
    watch_namespaces: []
    terminate_tls: true
    leader_election: true

logLevel: info

gatewayClass:
  # It is left out while the cluster lacks Gateway API's CRDs.
  create: true
  # The spec of a GatewayParameters for the whole class, such as {isolation: dedicated}.
  parameters: {}

# Ingresses, as ingress-nginx serves them. The shared proxies do that, so the topology agent has none.
ingress:
  enabled: true
  # The release's own class, which is always served.
  ingressClass:
    create: true
    # Empty is cuttle, or config.kubernetes.gateway_class if you have changed that.
    name: ""
    # Whether it gets the Ingresses that name no class.
    default: false
  # Further classes to serve, such as [nginx]. The chart creates no IngressClass for these.
  classes: []
  # The rest are the keys of kubernetes.ingress in the config file.
  watchWithoutClass: false
  # Turn this off while another controller serves the same Ingresses.
  publishStatus: true
  sslPassthrough: false
  httpPort: 80
  httpsPort: 443
  # Such as [{host: example.com, namespaces: [shop, blog]}].
  sharedHosts: []
  waive: []
  # Each is NAMESPACE/NAME: three ConfigMaps, a Secret and a Service.
  configMap: ""
  tcpServices: ""
  udpServices: ""
  defaultCertificate: ""
  defaultBackend: ""

replicas: 2
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Time for a load balancer's health checks to notice that a node has gained or lost its pods. These
# apply to dedicated gateways too.
rollout:
  # How long a new pod is ready before an old one is told to stop. In the edge topology,
  # also how long its agent must last before the pod is ready.
  minReadySeconds: 10
  # How long the old pod then serves as before. AWS's Classic Load Balancer needs 60 s.
  preStopSleepSeconds: 65

# The Service in front of shared Gateways and Ingresses. Its address goes into their status.
service:
  type: LoadBalancer
  annotations: {}
  # The operator adds the ports of other listeners, and of ingress.tcpServices and udpServices. It puts
  # UDP ports on a second Service, and those of HTTP/3 on a third. Without it, list them here.
  ports:
    - {name: http, port: 80}
    - {name: https, port: 443}
  # Any other field of a Service's spec, such as loadBalancerClass. externalTrafficPolicy is Local
  # unless it is set here, so that the proxies see the client's address.
  spec: {}

pod:
  labels: {}
  annotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty spreads the replicas over nodes, where that can be done.
  topologySpreadConstraints: []
  volumes: []
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    # This opens ports 80 and 443 to any user, inside the pod alone.
    sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]

agent:
  # Further arguments of `cuttle serve`.
  args: []
  # For ${NAME} in the config file.
  env: []
  envFrom: []
  volumeMounts: []
  resources:
    requests: {cpu: 50m, memory: 64Mi}
  securityContext: &restricted
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    readOnlyRootFilesystem: true

# Under the topology colocated, `workers` and `resources` go to the one container.
proxy:
  # 0 is config.gateway.workers, or else one for each core that the container may use.
  workers: 0
  args: []
  env: []
  envFrom: []
  volumeMounts: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  securityContext:
    <<: *restricted
    # In the agent's group, but another user: it can read its own key, and not the CA's.
    runAsUser: 65533
    runAsGroup: 65532

# The operator runs dedicated Gateways, and keeps the edge Service's ports in step with listeners.
operator:
  enabled: true
  # More of the spec of the Installation, such as {variant: Hardened}.
  installation: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  securityContext: *restricted

rbac:
  create: true
  # With watch_namespaces, false leaves out the ClusterRole for GatewayClasses and Namespaces, so that
  # Roles are all there is. That rules out the operator, the admission policies and the IngressClass.
  clusterScoped: true
  # Lets the agent read the Secrets that policies name, even if terminate_tls is off.
  policySecrets: false
  # Lets the agent list other gateways' policies, to warn of those that target its routes.
  otherGatewaysPolicies: true
  # Lets the agent watch pods, for InferencePools and XBackends: true, false, or auto, which is true if
  # the cluster has either CRD when the chart is installed or upgraded.
  pods: auto
  # If there are any, the agent may watch pods in these namespaces only, whatever `pods` says.
  podNamespaces: []

# For the Prometheus operator, whose CRDs must be installed.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # /metrics asks for the key `token` of the Secret cuttle-metrics, unless config.admin.allowed_ips
  # lists who may read it. Set this to false if you create that Secret, as you should if the chart is
  # rendered without a cluster: each rendering would have a new token.
  createToken: true
