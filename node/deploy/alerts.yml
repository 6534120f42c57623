# Prometheus alert rules. They expect one cluster's nodes under job="slugring".
groups:
  - name: slugring
    rules:
      - alert: SlugringNodeDown
        expr: up{job="slugring"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes. Start it, or replace it under its old name."

      - alert: SlugringAllNodesDown
        expr: absent(up{job="slugring"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node answers scrapes.

      - alert: SlugringMemberUnreachable
        expr: slugring_members_alive < slugring_members
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot see every member, so one more loss may stop writes. See `slugring cluster status`."

      - alert: SlugringNoMajority
        expr: rate(slugring_unavailable_total[1m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach a majority of some replicas, and answers 503 for their links."

      - alert: SlugringErrors
        expr: |
          sum by (job, route) (rate(slugring_http_requests_total{code=~"5..", route!="GET /readyz"}[5m]))
            / sum by (job, route) (rate(slugring_http_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.route }} requests fail."

      - alert: SlugringSlowRedirects
        expr: |
          histogram_quantile(0.99, sum by (job, instance, le) (rate(slugring_http_request_duration_seconds_bucket{route="GET /{slug}"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One redirect in a hundred on {{ $labels.instance }} takes {{ $value | humanizeDuration }} or more."

      - alert: SlugringRosterChangeStuck
        expr: slugring_roster_stable == 0 and slugring_members > 0 unless on (job) sum by (job) (rate(slugring_transfer_records_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A change of the roster is open on {{ $labels.instance }}, and no data moves."

      - alert: SlugringRepairBehind
        expr: slugring_repair_lag_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not been in step with its peers for {{ $value | humanizeDuration }}."

      - alert: SlugringDiskFilling
        expr: predict_linear(slugring_disk_free_bytes[6h], 86400) < 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "At this rate the disk of {{ $labels.instance }} is full within a day."

      - alert: SlugringDiskFull
        expr: slugring_disk_low == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes for lack of disk. It still redirects."

      - alert: SlugringCompactionBehind
        expr: slugring_pebble_read_amplification > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} does not keep up with its writes."

      - alert: SlugringClicksDropped
        expr: increase(slugring_clicks_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} had no room for more undelivered clicks, so statistics are short."

      - alert: SlugringWebhookFailing
        expr: slugring_webhook_failing == 1 and slugring_webhook_backlog_events > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The webhook {{ $labels.webhook }} takes no events from {{ $labels.instance }}, which keeps them for a day."

      - alert: SlugringWebhookEventsDropped
        expr: increase(slugring_webhook_dropped_events_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} dropped events of the webhook {{ $labels.webhook }}."

      - alert: SlugringBackupOld
        expr: |
          time() - max by (job) (slugring_backup_last_success_timestamp_seconds)
            > 1.5 * max by (job) (slugring_backup_interval_seconds) + 600
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "There is no recent scheduled backup. `slugring cluster status` shows the last one, and the last failure."

      - alert: SlugringBackupFailing
        expr: max by (job) (slugring_backup_failing) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Scheduled backups fail, or cannot delete old ones. `slugring cluster status` shows why."

      - alert: SlugringCertificateExpiring
        expr: slugring_tls_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}."
