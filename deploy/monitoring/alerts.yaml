# Prometheus alert rules. For the Prometheus Operator, put this under the spec of a PrometheusRule.
groups:
  - name: cuttle-traffic
    rules:
      - alert: CuttleRouteErrors
        expr: |
          sum by (gateway, route) (rate(cuttle_route_requests_total{code="5xx"}[5m]))
            / sum by (gateway, route) (rate(cuttle_route_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} answers {{ $value | humanizePercentage }} of its requests with 5xx."
          description: Run cuttle explain for one of its URLs, or read the causes in the access log.
      - alert: CuttleNoEndpoints
        expr: sum by (job) (rate(cuttle_http_local_replies_total{cause="no_endpoint"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests get 503 because their backend has no usable endpoint.
          description: cuttle status names the backend.
      - alert: CuttleConnectionsShed
        expr: rate(cuttle_client_connections_shed_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} closes idle connections to make room for new ones."
          description: Add replicas, or raise its limit on connections.
      - alert: CuttleOverloaded
        expr: rate(cuttle_overload_actions_total{action=~"refuse|shed"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is short of {{ $labels.resource }}, and turns requests away."
          description: Its log names the client and the route that hold most.
      - alert: CuttleCertificateExpiring
        expr: min by (secret) (cuttle_tls_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.secret }} has less than 14 days left."
          description: Renew it. Cuttle takes up the new one without a restart.
      - alert: CuttleAccessLogDropped
        expr: rate(cuttle_access_log_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} drops lines of its access log."
          description: Whatever reads its standard output is too slow, or its disk is full.
      - alert: CuttleLogDropped
        expr: rate(cuttle_log_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} drops lines of its process log."
          description: Whatever reads its standard error is too slow, or its disk is full.
  - name: cuttle-agent
    rules:
      - alert: CuttleFaultyObjects
        expr: max by (job, kind) (cuttle_agent_faulty_objects) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} objects of kind {{ $labels.kind }} have a fault."
          description: cuttle status lists them, with what to do.
      - alert: CuttleNoProxy
        expr: cuttle_agent_proxies == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No proxy is connected to the agent {{ $labels.instance }}."
          description: A proxy without its agent serves its last snapshot. Its log says why it cannot dial.
      - alert: CuttleAgentRestarting
        expr: increase(cuttle_agent_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The agent {{ $labels.instance }} has died, and was started again."
          description: Its proxy served the last snapshot meanwhile. The log of the container agent says why.
      - alert: CuttleUpdatesRefused
        expr: increase(cuttle_agent_nacks_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A proxy has refused an update from {{ $labels.instance }}."
          description: The agent's log says why, and cuttle status whether the proxy has caught up.
      - alert: CuttleSlowPropagation
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(cuttle_agent_propagation_duration_seconds_bucket[10m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Changes take {{ $value | humanizeDuration }} to reach the proxies of {{ $labels.instance }}."
          description: Check whether the agent or a proxy is short of CPU.
      - alert: CuttleWatchStale
        expr: max by (instance) (cuttle_kubernetes_last_contact_age_seconds) > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not hear from the API server."
          description: It serves what it last knew, so its endpoints grow stale. Its log says why.
      - alert: CuttleNoLeader
        expr: max by (job) (cuttle_kubernetes_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No agent holds the Lease, so status is not written.
          description: Traffic is not affected. The agents' logs say why.
