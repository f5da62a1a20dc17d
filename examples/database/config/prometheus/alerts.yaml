apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: alerts
  namespace: system
spec:
  groups:
    - name: database-operator
      rules:
        - alert: OperatorDown
          expr: absent(up{job="database-operator-metrics"} == 1)
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No replica of database-operator answers, so its resources are not reconciled.
        - alert: OperatorRunsFailing
          # A failed run is retried at least every 17 minutes, so one that never recovers keeps this true.
          expr: sum by (GVK) (increase(ansible_operator_reconcile_result{job="database-operator-metrics",result="failed"}[20m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Runs of {{ $labels.GVK }} keep failing. Look for "Run failed" in the log of database-operator.
        - alert: OperatorBacklog
          expr: sum by (controller) (workqueue_depth{job="database-operator-metrics"}) > 10
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Resources keep waiting for a worker of {{ $labels.controller }} in database-operator.
