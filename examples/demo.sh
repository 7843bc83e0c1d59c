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

# show_forecast LABEL [CURL ARGUMENT...]: one row, with each shop's median and 80% band
show_forecast() {
    printf '  %-52s' "$1"
    call "$url/v1/models/sales/forecast?format=csv" "${@:2}" |
        awk -F, 'NR > 1 { printf " %14s", sprintf("%.0f (%.0f-%.0f)", $7, $6, $8) } END { print "" }'
}

# tonight TEXT: the last evening's headline, as a table of documents
tonight() {
    printf '[{"time": "2025-12-31T18:00:00Z", "text": "%s"}]' "$1"
}

show_headlines() {
    local imagined="Jazz festival in the old town" posted="Ferry strike confirmed for tomorrow"
    printf '\n%-54s %14s %14s %14s\n' "Tomorrow's sales (80% band)" harbour market station
    show_forecast "With no news tonight"
    show_forecast "What if \"$imagined\"?" -d "{\"documents\": $(tonight "$imagined")}"
    call -o /dev/null "$url/v1/datasets/shops/documents" -d "$(tonight "$posted")"
    show_forecast "After posting \"$posted\""
}

show_proof() {
    printf '\nMean absolute error on days held out from training\n'
    call "$url/v1/models/sales/versions" | jq -r '.[0].report.documents |
        "  With the headlines         \(.with.mae | round)",
        "  Without them               \(.without.mae | round)",
        "  With their dates shuffled  \(.shuffled.mae | round)",
        "They are \(if .used then "used" else "not used" end): \(.reason)."'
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
show_headlines
show_proof

cat <<TEXT

forecastd is running at $url. To go on:

  curl '$url/v1/models/sales/forecast?item=market&quantiles=0.05,0.5,0.95'
  curl '$url/v1/models/sales/forecast?sum=items&below=300'    # the chance of a poor day in all
  curl '$url/v1/models/sales/versions'                        # the backtest, beside seasonal naive
  curl '$url/v1/models/sales/explain?item=market'             # the headlines that moved it

With a file of your own, at once or as a model that keeps itself up to date:

  curl --data-binary @yours.csv '$url/v1/forecast?horizon=12&format=csv'
  curl --data-binary @yours.csv '$url/v1/datasets/mine/points'
  curl -X PUT '$url/v1/models/mine?wait=true' -d '{"dataset": "mine", "horizon": 12}'
  curl '$url/v1/models/mine/forecast?format=csv'

To stop it: kill $pid. The next demo deletes what this one stored.
TEXT
