#!/bin/sh
# Write a CSV with a header, for a spreadsheet. The file is the first argument, or sizes.csv.
set -e
pac-size --space linear,tree --depth 2:6 --real 10 --guarantee gap \
    --epsilon 1%:10%:1% --delta 1%,5% > "${1:-sizes.csv}"
