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
