#!/bin/sh
# Train the second models that bidirectional and hierarchical search need, and search with each.
#   examples/helper_models.sh WORK MODEL INPUT [MINUTES]
# MODEL was trained on WORK. The helpers are written beside it.
set -eu
work=${1:?usage: helper_models.sh WORK MODEL INPUT [MINUTES]} model=${2%/} input=$3 minutes=${4:-5}

nmtkit train "$work" --save-dir "$model-right-to-left" --set right_to_left=true --max-minutes "$minutes"
nmtkit translate --model "$model" --search bidirectional --helper-model "$model-right-to-left" "$input"

python "$(dirname "$0")/skeleton_corpus.py" "$work" "$model-key-words"
nmtkit train "$model-key-words" --save-dir "$model-skeleton" --max-minutes "$minutes"
nmtkit translate --model "$model" --search hierarchical --helper-model "$model-skeleton" "$input"
