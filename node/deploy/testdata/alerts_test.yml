rule_files: [../alerts.yml]
tests:
  - name: a node with every fault
    interval: 1m
    input_series:
      - {series: 'up{job="slugring", instance="a"}', values: 0x90}
      - {series: 'slugring_members{job="slugring"}', values: 3x90}
      - {series: 'slugring_members_alive{job="slugring"}', values: 1x90}
      - {series: 'slugring_unavailable_total{job="slugring"}', values: 0+5x90}
      - {series: 'slugring_http_requests_total{job="slugring", route="GET /{slug}", code="302"}', values: 0+980x90}
      - {series: 'slugring_http_requests_total{job="slugring", route="GET /{slug}", code="503"}', values: 0+20x90}
      - {series: 'slugring_http_request_duration_seconds_bucket{job="slugring", route="GET /{slug}", le="0.25"}', values: 0+900x90}
      - {series: 'slugring_http_request_duration_seconds_bucket{job="slugring", route="GET /{slug}", le="1"}', values: 0+1000x90}
      - {series: 'slugring_http_request_duration_seconds_bucket{job="slugring", route="GET /{slug}", le="+Inf"}', values: 0+1000x90}
      - {series: 'slugring_roster_stable{job="slugring"}', values: 0x90}
      - {series: 'slugring_transfer_records_total{job="slugring"}', values: 7x90}
      - {series: 'slugring_repair_lag_seconds{job="slugring"}', values: 0+60x90}
      - {series: 'slugring_disk_free_bytes{job="slugring"}', values: 1000-1x90}
      - {series: 'slugring_disk_low{job="slugring"}', values: 1x90}
      - {series: 'slugring_pebble_read_amplification{job="slugring"}', values: 30x90}
      - {series: 'slugring_clicks_dropped_total{job="slugring"}', values: 0+1x90}
      - {series: 'slugring_tls_certificate_expiry_timestamp_seconds{job="slugring"}', values: 86400x90}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 90m
        exp_samples: [{value: 13}]

  - name: a long transfer, and failed readiness checks, are no fault
    interval: 1m
    input_series:
      - {series: 'up{job="slugring", instance="a"}', values: 1x90}
      - {series: 'slugring_members{job="slugring"}', values: 4x90}
      - {series: 'slugring_roster_stable{job="slugring"}', values: 0x90}
      - {series: 'slugring_transfer_records_total{job="slugring", instance="b"}', values: 0+1000x90}
      - {series: 'slugring_http_requests_total{job="slugring", route="GET /readyz", code="503"}', values: 0+12x90}
      - {series: 'slugring_disk_free_bytes{job="slugring"}', values: 100000-1x90}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 90m
        exp_samples: []

  - name: daily backups stop after the second, and one node has not heard of that one
    interval: 1m
    input_series:
      - {series: 'slugring_backup_interval_seconds{job="slugring", instance="a"}', values: 86400x4000}
      - {series: 'slugring_backup_last_success_timestamp_seconds{job="slugring", instance="a"}', values: 1x1440 86400x2560}
      - {series: 'slugring_backup_last_success_timestamp_seconds{job="slugring", instance="b"}', values: 0x4000}
      - {series: 'slugring_backup_failing{job="slugring", instance="a"}', values: 0x100 1x10 0x2770 1x1120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertname=~"SlugringBackup.*", alertstate="firing"})
        eval_time: 110m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertname=~"SlugringBackup.*", alertstate="firing"})
        eval_time: 49h
        exp_samples: [{labels: '{alertname="SlugringBackupFailing"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertname=~"SlugringBackup.*", alertstate="firing"})
        eval_time: 62h
        exp_samples: [{labels: '{alertname="SlugringBackupFailing"}', value: 1}, {labels: '{alertname="SlugringBackupOld"}', value: 1}]
