#!/bin/sh
# Multi30k English to German, to the published score in under an hour on two cores.
#   examples/multi30k.sh DATA [OUT] [MINUTES]
# DATA holds tok/, as `nmtkit download multi30k --destdir DATA` leaves it.
# It trains one model on each core, with default settings, and translates with their ensemble.
set -eu
data=${1:?usage: multi30k.sh DATA [OUT] [MINUTES]}
out=${2:-runs/multi30k} minutes=${3:-55}
for tok in "$data/multi30k/tok" "$data/tok" "$data"; do [ -d "$tok" ] && break; done

nmtkit preprocess --train "$tok/train" --valid "$tok/val" --test "$tok/test2016" \
    -s en -t de --destdir "$out/work"
nmtkit build-vocab "$out/work"
nmtkit binarize "$out/work"

train() { nmtkit train "$out/work" --save-dir "$out/model$1" --seed "$1" --threads 1 --max-minutes "$minutes"; }
train 1 &
first=$!
train 2
wait $first

# Papers score this already tokenised text with no further tokenisation.
nmtkit translate --model "$out/model1" --model "$out/model2" --beam 5 "$out/work/test.en" |
    nmtkit bleu "$out/work/test.de" --tokenize none
