# awk -f settings.awk forecastd.conf forecastd.8.in
# Puts the sample configuration's settings in the place of @settings@. A test holds that file equal to
# `forecastd --sample-config`, so the page follows the program without having to run it.
function roff(text,    parts, count, i) {
    count = split(text, parts, "-")
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text "\\-" parts[i]
    return "\\&" text
}

NR == FNR && /^# / { help = substr($0, 3) }
NR == FNR && /^#[a-z]/ {
    value = substr($0, index($0, "=") + 2)
    settings = settings ".TP\n\\fB" roff(substr($1, 2)) "\\fP = \\fI" roff(value) "\\fP\n" roff(help) "\n"
}
NR == FNR { next }
$0 == "@settings@" { printf "%s", settings; next }
{ print }
