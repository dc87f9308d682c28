#!/bin/sh
# The blog's loan problem: its sizes beside the smallest that can be proved.
set -e
pac-size --space terms,kterm,kcnf --k 3 --card 2,2,3,3,5,10,3,3,5,5 \
    --epsilon 1% --delta 1% --bound blog,best --format table
