#!/bin/sh
# Exercises of the kind that textbooks set. Add --explain to any call to see the working.
set -e
ask() {
    echo "$1"
    shift
    pac-size "$@" --columns samples
}

ask "Conjunctions of 10 Boolean literals, counted as 3^10; error 0.1, confidence 95%:" \
    --space finite --size 3^10 --epsilon 0.1 --delta 0.05 --bound occam
ask "The same space, with no perfect hypothesis; a gap of 0.05:" \
    --space finite --size 3^10 --epsilon 0.05 --delta 0.05 --guarantee gap --bound hoeffding
ask "Rectangles in the plane, which have VC dimension 4; error 0.1:" \
    --space box --real 2 --epsilon 0.1 --delta 0.05 --bound blumer
ask "1, 10 and 100 hypotheses, each estimated to within 0.05 with confidence 97%:" \
    --space test --models 1,10,100 --epsilon 0.05 --delta 0.03 --guarantee two-sided --bound hoeffding
ask "VC dimension 10, estimated to within 0.05 by the VC inequality:" \
    --space vc --vc 10 --epsilon 0.05 --delta 0.05 --guarantee two-sided --bound lfd
