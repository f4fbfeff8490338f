# Example Prometheus rules. docs/reference/alerts.md says what to do about each.
groups:
  - name: till
    rules:
      - alert: TillDown
        expr: up{job="till"} == 0
        for: 1m
      - alert: TapsSlow
        expr: |
          histogram_quantile(0.99, sum by (le) (
            rate(till_request_seconds_bucket{route=~"v1/(holds|sales).*"}[5m])
          )) > 2
        for: 5m
      - alert: ApprovalRateLow
        expr: |
          sum(rate(till_request_seconds_count{route=~"v1/(holds|sales)", status="201"}[15m]))
            / sum(rate(till_request_seconds_count{route=~"v1/(holds|sales)", status=~"201|402|5.."}[15m]))
            < 0.8
        for: 10m
      - alert: UnknownAttempts
        expr: max(till_unknown_attempts) > 0
        for: 15m
      - alert: SaleUnsettled
        expr: max(till_oldest_unsettled_sale_seconds) > 3 * 86400
      - alert: WebhookBacklog
        expr: max(till_webhook_backlog) > 1000
        for: 30m
      - alert: TicksStopped
        expr: |
          time() - max by (queue) (till_last_tick_timestamp_seconds) > 300
            or absent(till_last_tick_timestamp_seconds)
        for: 1m
      - alert: Paused
        expr: max(till_paused) == 1
      - alert: OpenAlert
        expr: max by (kind) (till_open_alerts) > 0
