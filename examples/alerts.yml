# Alert rules for the jobs of prometheus.yml. docs/monitoring.md explains them.
groups:
  - name: forecasts
    rules:
      # It needs no "for": the forecast moves only once a step, and already weighs its own doubt.
      - alert: DiskWillFill
        expr: forecastd_forecast_probability_by{field="node_filesystem_avail_bytes", below="0", lead="1d"} > 0.5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.mountpoint }} on {{ $labels.instance }} will probably be full within a day"
          description: "The chance is {{ $value | humanizePercentage }}."

  - name: forecastd
    rules:
      - alert: ForecastdScrapeFails
        expr: up{job=~"forecastd.*"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} cannot be scraped, so its alerts cannot fire"

      - alert: ForecastDataIsStale
        expr: forecastd_model_data_age_seconds > 3 * forecastd_model_step_seconds + 300
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The newest point of the model {{ $labels.model }} is {{ $value | humanizeDuration }} old"

      # Coverage above 80% is no fault: counts and constant series always have it.
      - alert: ForecastCoverageIsPoor
        expr: forecastd_model_coverage < 0.6 and forecastd_model_scored_points >= 100
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The 80% bands of the model {{ $labels.model }} hold {{ $value | humanizePercentage }} of its actuals"

      # By default drift retrains the model, so this waits to see whether that helps.
      - alert: ForecastIsDrifting
        expr: forecastd_model_drifting == 1
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "The error of the model {{ $labels.model }} has risen and stayed up"

      - alert: ForecastTrainingFails
        expr: forecastd_model_training_failures > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The model {{ $labels.model }} has failed {{ $value }} trainings in a row"
          description: "GET /v1/models/{{ $labels.model }} gives the error."
