#!/bin/sh
# Back-translation: text in the target language alone becomes more training data.
#   examples/back_translate.sh MODEL PAIRS TEXT SOURCE TARGET OUT [MINUTES]
# MODEL translates TARGET into SOURCE, as one trained with --both-directions does.
set -eu
model=${1:?usage: back_translate.sh MODEL PAIRS TEXT SOURCE TARGET OUT [MINUTES]} pairs=$2 text=$3 s=$4 t=$5 out=$6

nmtkit translate --model "$model" -s "$t" -t "$s" --search sample --top-k 10 --format tsv "$text" -o "$out/synthetic.tsv"
nmtkit preprocess --train "$pairs" --synthetic "$out/synthetic.tsv" -s "$s" -t "$t" --destdir "$out/work"
nmtkit train "$out/work" --save-dir "$out/model" --max-minutes "${7:-10}"
