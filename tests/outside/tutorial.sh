#!/usr/bin/env bash
# Runs the sh blocks of docs/tutorial.md in one shell, in an empty folder. Each must print the text block that follows
# it, or nothing if none does. FORECASTD names another program than build/forecastd.
set -euo pipefail
program=$(realpath "${FORECASTD:-build/forecastd}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/bin" "$folder/work"
ln -s "$program" "$folder/bin/forecastd"

# Both the script and what it should print mark each block with its line in the tutorial.
awk -v script="$folder/script" -v shown="$folder/shown" '
    BEGIN { print "trap '\''kill $(jobs -p) 2>/dev/null || true; wait'\'' EXIT" > script }
    /^```sh$/ { to = script; print "echo; echo @line" NR > script; print "@line" NR > shown; next }
    /^```text$/ { to = shown; next }
    /^```/ { to = ""; next }
    to { print > to }' docs/tutorial.md

status=0
(cd "$folder/work" && env -i PATH="$folder/bin:$PATH" timeout 120 bash -euo pipefail ../script) | sed '/^$/d' >"$folder/printed" ||
    status=$?

# Words, dates and whole numbers under 20 must be equal. Other numbers depend a little on the processor, and may differ by
# 5% or by 0.02.
awk '
    function is_close(a, b) {
        if (a == b) return 1
        if (a !~ /^-?[0-9.]+$/ || b !~ /^-?[0-9.]+$/) return 0
        return (a - b) ^ 2 <= (0.05 * a) ^ 2 && (a ~ /\./ || a ^ 2 >= 400) || (a - b) ^ 2 <= 0.02 ^ 2
    }
    function agrees(one, other,    a, b, count, i) {
        count = split(one, a, /[][{},: \t]/)
        if (count != split(other, b, /[][{},: \t]/)) return 0
        for (i = 1; i <= count; i++)
            if (!is_close(a[i], b[i])) return 0
        return 1
    }
    NR == FNR { shown[++lines] = $0; next }
    !agrees(shown[++printed], $0) { differs = 1 }
    END { exit differs || printed != lines || !lines }' "$folder/shown" "$folder/printed" || status=1

if ((status)); then
    echo "docs/tutorial.md does not run as it says:"
    diff -u --label shown --label printed "$folder/shown" "$folder/printed" || true
    cat "$folder/work/log"
    exit 1
fi
echo "The tutorial's $(grep -c '^@line' "$folder/shown") steps print what it shows"
