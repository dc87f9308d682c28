#!/bin/sh
# One number at a time in a shell loop: what does each extra level of a tree cost?
set -e
cents_per_label=40
for depth in 2 3 4; do
    n=$(pac-size --space tree --depth "$depth" --real 10 --epsilon 5% --delta 5% --columns samples)
    echo "depth $depth: $n labels, $(((n * cents_per_label + 99) / 100)) dollars"
done
