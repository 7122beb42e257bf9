GatewayAPIInferenceExtensionVersion: v1.6.2
apiVersion: gateway.networking.k8s.io/v1
date: "2027-01-01T06:21:48Z"
gatewayAPIChannel: experimental
gatewayAPIVersion: v1.7.1
implementation:
  contact:
  - none
  organization: Cuttle
  project: cuttle
  url: https://cuttle.dev
  version: 0.1.0
kind: ConformanceReport
mode: default
profiles:
- core:
    result: success
    statistics:
      Failed: 0
      Passed: 14
      Skipped: 0
  name: Gateway
  summary: Core tests succeeded.
