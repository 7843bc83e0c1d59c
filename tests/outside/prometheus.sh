#!/usr/bin/env bash
# A real Prometheus runs examples/prometheus.yml, at a faster pace, and examples/alerts.yml as it is. It writes its own
# metrics in and scrapes their forecasts back. InfluxDB's client writes two disks, and the one that fills must alert.
set -euo pipefail
folder=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$folder"' EXIT
unset http_proxy HTTP_PROXY all_proxy ALL_PROXY

# await WHAT COMMAND...: until the command succeeds
await() {
    local deadline=$((SECONDS + 60))
    until "${@:2}" >"$folder/last" 2>&1; do
        if ((SECONDS > deadline)); then
            echo "Gave up waiting until $1"
            tail -n 20 "$folder/last" "$folder"/*.log
            exit 1
        fi
        sleep 0.3
    done
    echo "$SECONDS s: $1"
}

# expect WHAT FILTER: the JSON on the standard input passes jq's filter
expect() {
    local json
    json=$(cat)
    jq -e "$2" <<<"$json" >/dev/null || {
        echo "It is not so that $1: ${json:0:2000}"
        exit 1
    }
}

call() {
    curl -sS --fail-with-body "${@:2}" "http://$forecastd$1"
}

query() {
    curl -sS --fail-with-body --data-urlencode "query=$1" "http://$prometheus/api/v1/query" | jq .data.result
}

finds() {
    query "$1" | jq -e 'length > 0'
}

start_servers() {
    "${FORECASTD:-build/forecastd}" --data-dir "$folder/data" --listen 127.0.0.1:0 >"$folder/forecastd.log" 2>&1 &
    : >"$folder/prometheus.yml"
    prometheus --config.file="$folder/prometheus.yml" --storage.tsdb.path="$folder/tsdb" \
        --storage.remote.flush-deadline=1s --web.listen-address=127.0.0.1:0 >"$folder/prometheus.log" 2>&1 &
    local pid=$!
    await "forecastd listens" grep -oP 'listening on http://\K[0-9.:]+' "$folder/forecastd.log"
    forecastd=$(<"$folder/last")
    await "Prometheus is ready" grep -q 'ready to receive' "$folder/prometheus.log"
    prometheus=$(grep -oP '"Listening on" address=\K[0-9.:]+' "$folder/prometheus.log")

    # There is no node exporter here, so its job goes.
    cp examples/alerts.yml "$folder"
    sed -e "s/127.0.0.1:8642/$forecastd/; s/127.0.0.1:9090/$prometheus/; /job_name: node/,/^$/d" \
        -e 's/_interval: .*/_interval: 1s/; /job_name: prometheus/a\    scrape_interval: 250ms' \
        -e '/- url:/a\    queue_config: {batch_send_deadline: 250ms}' examples/prometheus.yml >"$folder/prometheus.yml"
    kill -HUP "$pid"
}

# The command that docs/monitoring.md gives for this model.
define_model() {
    local spec
    spec=$(grep -oP "/v1/models/$1 -d '\K[^']+" docs/monitoring.md)
    call "/v1/models/$1?wait=true" -X PUT -d "$(jq ". + ${2:-{\}}" <<<"$spec")" >"$folder/model"
    expect "the model $1 trains" '.job.state == "succeeded"' <"$folder/model"
}

# Three days of two disks with 20 GB free now. One loses 40 GB a day, and the other only breathes.
write_disks() {
    awk -v now="$(date +%s)" 'BEGIN {
        print "# DDL\nCREATE DATABASE disks\n# DML\n# CONTEXT-DATABASE: disks"
        line = "node_filesystem,instance=db1:9100,job=node,mountpoint=%s avail_bytes=%.0fi %d\n"
        for (minute = -3 * 1440; minute <= 0; minute++) {
            free = 20e9 + 1e9 * sin(minute / 1440 * 6.2832) + 2e8 * rand()
            printf line, "/srv/old\\ logs", free - minute * 40e9 / 1440, now + 60 * minute
            printf line, "/", free, now + 60 * minute
        }
    }' >"$folder/disks"
    HOME=$folder influx -host "${forecastd%:*}" -port "${forecastd#*:}" -import -path "$folder/disks" -precision s
    call '/v1/datasets/disks/points' |
        jq -r '.[] | select(.field == "node_filesystem_avail_bytes") | "\(.item) \(.value) \(.time | fromdate)"' |
        sort >"$folder/stored"
    sed -nE 's/\\ / /; s/^node_filesystem,(.*) avail_bytes=([0-9]+)i/\1 \2/p' "$folder/disks" | sort | diff - "$folder/stored"
    echo "$SECONDS s: InfluxDB's client wrote $(wc -l <"$folder/stored") points, which read back"
}

check_disk_alert() {
    await "the filling disk alerts" finds 'ALERTS{alertname="DiskWillFill", alertstate="firing"}'
    query 'ALERTS{alertname="DiskWillFill"}' | expect "it alone alerts, under its own labels" \
        'map(.metric | [.job, .instance, .mountpoint]) == [["node", "db1:9100", "/srv/old logs"]]'
    query 'forecastd_forecast_probability_by{mountpoint="/", lead="1d"}' |
        expect "the steady disk is safe" '.[0].value[1] | tonumber < 0.05'
    query 'forecastd_forecast_quantile{mountpoint="/srv/old logs", lead="6h", q="0.5"} / 1e9' |
        expect "the other has 11 GB left in 6 hours" '.[0].value[1] | tonumber | . > 10 and . < 12'
    query 'forecastd_forecast_crossing_seconds{mountpoint="/srv/old logs"} / 3600' |
        expect "about 12 hours are left" '.[0].value[1] | tonumber | . > 11.25 and . < 12.5'
}

has_own_metrics() {
    call '/v1/datasets/prometheus/points?field=prometheus_tsdb_head_series' | jq -e 'length >= 28'
}

check_own_forecasts() {
    local own="job=\"prometheus\", instance=\"$prometheus\", lead=\"0s\""
    await "Prometheus has written its own metrics" has_own_metrics
    define_model prometheus '{"frequency": "1s", "horizon": "30s"}'
    expect "the counter alone is a rate" '.spec.transform == {prometheus_http_requests_total: "rate",
        prometheus_tsdb_head_series: "none", process_resident_memory_bytes: "none"}' <"$folder/model"
    await "it has scraped their forecasts" finds "forecastd_forecast_mean{$own}"
    query "forecastd_forecast_mean{$own, field=\"prometheus_http_requests_total\", transform=\"rate\"} /
           on (job, instance, handler, code) rate(prometheus_http_requests_total{handler=\"/metrics\"}[5s])" |
        expect "the counter comes back at the rate that Prometheus finds" '.[0].value[1] | tonumber | . > 0.5 and . < 2'
    query "forecastd_forecast_mean{$own, field=\"process_resident_memory_bytes\"} /
           on (job, instance) process_resident_memory_bytes" |
        expect "the gauge comes back at its level" '.[0].value[1] | tonumber | . > 0.5 and . < 2'
    query 'sum(prometheus_remote_storage_samples_failed_total + prometheus_remote_storage_samples_retried_total)' |
        expect "no sample was refused" '.[0].value[1] == "0"'
}

# A rule on a misspelt metric would never fire.
check_rules_have_metrics() {
    local metric
    grep -oE 'forecastd_[a-z_]+' examples/alerts.yml | sort -u | while read -r metric; do
        await "there is $metric" finds "$metric"
    done
}

start_servers
promtool check config examples/prometheus.yml
promtool test rules tests/outside/alerts.yml
write_disks
define_model disks
check_disk_alert
check_own_forecasts
check_rules_have_metrics
