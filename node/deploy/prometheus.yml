# Scrapes three nodes that run with --metrics-listen :7948.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: slugring
    static_configs:
      - targets: [node1:7948, node2:7948, node3:7948]
