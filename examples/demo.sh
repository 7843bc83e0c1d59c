#!/usr/bin/env bash
# Starts a daemon on made-up sales and news, trains a model and forecasts. The daemon is left running, for the
# curl lines at the end; running this again replaces it.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$PWD/build/demo

stop_previous() {
    local pid
    pid=$(cat "$folder/pid" 2>/dev/null) || return 0
    grep -qzxF "$folder/data" "/proc/$pid/cmdline" 2>/dev/null || return 0
    kill "$pid"
    while grep -qzxF "$folder/data" "/proc/$pid/cmdline" 2>/dev/null; do sleep 0.05; done
}

# start ADDRESS: sets url and pid, or fails if the daemon gave up
start() {
    : >"$folder/log"
    build/forecastd --data-dir "$folder/data" --listen "$1" </dev/null >>"$folder/log" 2>&1 &
    pid=$!
    echo "$pid" >"$folder/pid"
    until url=$(grep -oP 'listening on \Khttp://[0-9.:]+' "$folder/log"); do
        kill -0 "$pid" 2>/dev/null || return 1
        sleep 0.05
    done
}

call() {
    curl -sS --noproxy '*' --fail-with-body "$@"
}

show_forecast() {
    call "$url/v1/models/sales/forecast?format=csv" |
        awk -F, 'NR == 1 { printf "  %-10s %-12s %6s %6s %6s\n", "item", "day", "p10", "p50", "p90" }
                 NR > 1 { printf "  %-10s %-12s %6.0f %6.0f %6.0f\n", $1, substr($3, 1, 10), $6, $7, $8 }'
}

# announce TEXT EMBEDDING: posts the last evening's headline, replacing any before it
announce() {
    call -o /dev/null "$url/v1/datasets/shops/documents" \
        -d "[{\"id\": \"tonight\", \"time\": \"2025-12-31T18:00:00Z\", \"text\": \"$1\", \"embedding\": $2}]"
    printf '\nTomorrow, after the headline "%s":\n' "$1"
    show_forecast
}

stop_previous
rm -rf "$folder"
mkdir -p "$folder"
awk -v to="$folder" -f examples/make-data.awk
start 127.0.0.1:8642 || start 127.0.0.1:0 || { cat "$folder/log" >&2 && exit 1; }

echo "Loading three years of made-up sales and news from build/demo, and training..."
call -o /dev/null --data-binary "@$folder/sales.csv" "$url/v1/datasets/shops/points"
call -o /dev/null --data-binary "@$folder/news.ndjson" "$url/v1/datasets/shops/documents"
call -o /dev/null -X PUT "$url/v1/models/sales?wait=true" -d '{"dataset": "shops", "horizon": 1}'
announce "A quiet day expected" "[1,0,0,0]"
announce "Transport strike tomorrow" "[0,1,0,0]"

cat <<TEXT

forecastd is running at $url. To go on:

  curl '$url/v1/models/sales/forecast?item=market&quantiles=0.05,0.5,0.95'
  curl '$url/v1/models/sales/forecast?sum=items&below=300'    # the chance of a poor day in all
  curl '$url/v1/models/sales/versions'                        # the backtest, beside seasonal naive

With a file of your own, at once or as a model that keeps itself up to date:

  curl --data-binary @yours.csv '$url/v1/forecast?horizon=12&format=csv'
  curl --data-binary @yours.csv '$url/v1/datasets/mine/points'
  curl -X PUT '$url/v1/models/mine?wait=true' -d '{"dataset": "mine", "horizon": 12}'
  curl '$url/v1/models/mine/forecast?format=csv'

To stop it: kill $pid. The next demo deletes what this one stored.
TEXT
