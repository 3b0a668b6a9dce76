#!/bin/sh
# ESIM on all 549k SNLI pairs with 300-wide GloVe. NOT RUN: there is no measured result for it.
#   examples/snli_full.sh DATA [OUT] [MINUTES]
# It downloads about 1 GB into DATA, and wants a GPU.
set -eu
data=${1:?usage: snli_full.sh DATA [OUT] [MINUTES]} out=${2:-runs/snli} minutes=${3:-30}

nmtkit download snli --destdir "$data"
nmtkit download glove --destdir "$data"
nmtkit preprocess --task nli --train "$data/snli_1.0_train.jsonl" --valid "$data/snli_1.0_dev.jsonl" --destdir "$out/work"
nmtkit train "$out/work" --save-dir "$out/model" --embeddings "$data/glove.6B.300d.txt" \
    --set width=512 --max-minutes "$minutes"
nmtkit nli-eval "$data/snli_1.0_test.jsonl" --model "$out/model"
