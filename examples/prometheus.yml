# Prometheus sends some of its series to forecastd, scrapes their forecasts back, and alerts on them.
# docs/monitoring.md has the two models that this file expects. If forecastd has a token, give each part that names its
# address "authorization: {credentials_file: FILE}".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# Each keeps only what it names. Without that, the scraped forecasts would be written back as data.
remote_write:
  - url: http://127.0.0.1:8642/v1/datasets/disks/prometheus
    write_relabel_configs:
      - source_labels: [__name__]
        regex: node_filesystem_avail_bytes
        action: keep
      - source_labels: [fstype]
        regex: tmpfs|ramfs|squashfs|iso9660|erofs|overlay|fuse\..*
        action: drop
  - url: http://127.0.0.1:8642/v1/datasets/prometheus/prometheus
    write_relabel_configs:
      - source_labels: [__name__]
        regex: prometheus_http_requests_total|prometheus_tsdb_head_series|process_resident_memory_bytes
        action: keep

scrape_configs:
  - job_name: prometheus
    static_configs:
      - targets: ["127.0.0.1:9090"]

  - job_name: node
    static_configs:
      - targets: ["127.0.0.1:9100"]

  - job_name: forecastd
    static_configs:
      - targets: ["127.0.0.1:8642"]

  # With honor_labels, a forecast keeps the job and the instance of the series that it is of.
  - job_name: forecastd-disks
    honor_labels: true
    metrics_path: /v1/models/disks/forecast
    params:
      format: [prometheus]
      lead: ["6h,1d"]
      below: ["0"]
    static_configs:
      - targets: ["127.0.0.1:8642"]

  - job_name: forecastd-prometheus
    honor_labels: true
    metrics_path: /v1/models/prometheus/forecast
    params:
      format: [prometheus]
    static_configs:
      - targets: ["127.0.0.1:8642"]
