groups:
  - name: ulam
    rules:
      - alert: UlamIsDown
        expr: absent(up{job="ulam"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica answers.
      - alert: UlamDatabaseIsAway
        expr: sum(rate(ulam_requests_total{status="503"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Callers get 503, so the database is unreachable or its disk is full.
      - alert: UlamRequestsFail
        expr: sum(increase(ulam_failures_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Requests end in 500. The log has each cause under its request id.
      - alert: UlamAnswersAreSlow
        expr: >
          histogram_quantile(0.95, sum by (le) (
            rate(ulam_request_seconds_bucket{route="/v1/queries/{query}/answer"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Annotators wait more than a second for their next item.
      - alert: UlamTrainingWaits
        expr: max(ulam_models{state="queued"}) > 0 and max(ulam_models{state="training"}) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Models are queued and none is training. Check the workers.
