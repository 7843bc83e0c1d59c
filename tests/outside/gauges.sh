#!/usr/bin/env bash
# promtool accepts format=prometheus with awkward names, and no series comes twice.
set -euo pipefail
folder=$(mktemp -d)
build/forecastd --data-dir "$folder/data" --listen 127.0.0.1:0 2>"$folder/log" &
pid=$!
trap 'kill "$pid"; wait; rm -rf "$folder"' EXIT
until url=$(grep -soP 'listening on \Khttp://[0-9.:]+' "$folder/log"); do
    kill -0 "$pid"
    sleep 0.05
done

call() {
    curl -sS --noproxy '*' --fail-with-body "$url$1" "${@:2}"
}

jq -n '[("a\"\\\nb", "ü", "plain") as $item | range(60) as $k |
    {$item, time: (((now / 60 | floor) - $k) * 60), y: (10 + $k % 7), "z z": $k}]' >"$folder/points"
call /v1/datasets/d/points --data-binary "@$folder/points" >/dev/null
call /v1/datasets/d/attributes -d '[{"item": "ü", "le": "0.5", "quantile": "x", "lead": "x", "exported_lead": "x",
    "__name__": "x", "größe": 3, "a.b": "\"", "a-b": "\\", "1": "\n."}]' >/dev/null
call '/v1/models/m?wait=true' -X PUT -d '{"dataset": "d", "kind": "theta", "horizon": 20}' >/dev/null

for query in '' 'above=12&below=3&lead=1m,60s,5m' 'sum=items&by=le&below=1' 'sum=items&sum=fields&quantiles='; do
    call "/v1/models/m/forecast?format=prometheus&$query" >"$folder/gauges"
    grep -q '^forecastd_forecast_mean{' "$folder/gauges"
    promtool check metrics <"$folder/gauges"
    sed '/^#/d; s/ [^ ]*$//' "$folder/gauges" | sort | uniq -d | diff /dev/null -
done
echo "promtool accepts the gauges"
