# For "promtool test rules": each sample rule fires for the model that is unwell, and not for its neighbour.
rule_files: [../../examples/alerts.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - { series: 'up{job="forecastd"}', values: 1x40 }
      - { series: 'up{job="forecastd-disks"}', values: 0x40 }
      - { series: 'forecastd_model_data_age_seconds{model="stale"}', values: 3600x40 }
      - { series: 'forecastd_model_step_seconds{model="stale"}', values: 60x40 }
      - { series: 'forecastd_model_data_age_seconds{model="daily"}', values: 150000x40 }
      - { series: 'forecastd_model_step_seconds{model="daily"}', values: 86400x40 }
      - { series: 'forecastd_model_coverage{model="narrow"}', values: 0.4x40 }
      - { series: 'forecastd_model_scored_points{model="narrow"}', values: 500x40 }
      - { series: 'forecastd_model_coverage{model="young"}', values: 0.4x40 }
      - { series: 'forecastd_model_scored_points{model="young"}', values: 5x40 }
      - { series: 'forecastd_model_drifting{model="adrift"}', values: 1x40 }
      - { series: 'forecastd_model_drifting{model="retrained"}', values: 0x25 1x14 }
      - { series: 'forecastd_model_training_failures{model="failing"}', values: 2x40 }
      - { series: 'forecastd_model_training_failures{model="daily"}', values: 0x40 }
    promql_expr_test:
      - expr: count by (alertname, model, job) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="ForecastdScrapeFails", job="forecastd-disks"}', value: 1 }
          - { labels: '{alertname="ForecastDataIsStale", model="stale"}', value: 1 }
          - { labels: '{alertname="ForecastCoverageIsPoor", model="narrow"}', value: 1 }
          - { labels: '{alertname="ForecastIsDrifting", model="adrift"}', value: 1 }
          - { labels: '{alertname="ForecastTrainingFails", model="failing"}', value: 1 }
