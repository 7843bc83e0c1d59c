#!/usr/bin/env bash
# Every relative link in the Markdown files leads to a file and, if it has an anchor, to a heading there.
# The index lists every page of docs/.
set -euo pipefail

prose() {
    awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"
}

# As GitHub makes them from headings.
anchors() {
    prose "$1" | sed -nE 's/^#+ +//p' | sed -E 's/\]\([^)]*\)//g; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/' |
        awk '{ print $0 (seen[$0]++ ? "-" seen[$0] - 1 : "") }'
}

status=0 count=0
while read -r page; do
    while IFS='#' read -r path anchor; do
        target=${path:+$(dirname "$page")/$path}
        target=${target:-$page}
        count=$((count + 1))
        if [[ ! -e $target ]] || { [[ $anchor ]] && ! grep -qxF -- "$anchor" <<<"$(anchors "$target")"; }; then
            echo "$page: nothing is at $path${anchor:+#$anchor}"
            status=1
        fi
    done < <(prose "$page" | grep -oP '\]\(\K(?![a-z]+:)[^) ]+')
done < <(find ./*.md docs examples -name '*.md')

for page in docs/*.md; do
    if [[ $page != docs/README.md ]] && ! grep -qF "(${page#docs/})" docs/README.md; then
        echo "docs/README.md does not list $page"
        status=1
    fi
done
echo "Checked $count links"
((count && !status))
