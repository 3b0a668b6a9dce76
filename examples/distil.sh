#!/bin/sh
# Distillation: a small model learns from what a large one makes of text in the source language.
#   examples/distil.sh TEACHER PAIRS TEXT SOURCE TARGET OUT [MINUTES]
set -eu
teacher=${1:?usage: distil.sh TEACHER PAIRS TEXT SOURCE TARGET OUT [MINUTES]} pairs=$2 text=$3 s=$4 t=$5 out=$6

nmtkit translate --model "$teacher" -s "$s" -t "$t" --format tsv "$text" -o "$out/synthetic.tsv"
nmtkit preprocess --train "$pairs" --synthetic "$out/synthetic.tsv" -s "$s" -t "$t" --destdir "$out/work"
nmtkit train "$out/work" --save-dir "$out/model" --max-minutes "${7:-10}"
