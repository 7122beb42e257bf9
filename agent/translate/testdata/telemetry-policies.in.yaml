# The older of two policies holds. One whose collector cannot be resolved leaves tracing as it was.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: traced}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: quiet}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, port: 81, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: foreign}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, port: 82, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: collector}
spec:
  ports: [{port: 4317}]
---
apiVersion: v1
kind: Service
metadata: {name: collector, namespace: other}
spec:
  ports: [{port: 4317}]
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: older, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: traced}]
  tracing:
    mode: Enabled
    provider: {backendRef: {name: collector, port: 4317}}
    samplingRate: {numerator: 1, denominator: 4}
    parentBasedSampling: {mode: Disabled}
    attributes:
    - {name: path, sourceType: Attribute, attributeKey: url.path}
    - {name: odd, sourceType: Attribute, attributeKey: db.name}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: newer, creationTimestamp: "2026-02-01T00:00:00Z"}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: traced}]
  tracing:
    mode: Disabled
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: quiet}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: quiet}]
  tracing:
    mode: Disabled
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: no-grant}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: foreign}]
  tracing:
    mode: Enabled
    provider: {backendRef: {name: collector, namespace: other, port: 4317}}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: no-target}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: gone}]
  tracing:
    mode: Disabled
