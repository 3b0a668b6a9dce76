#!/bin/sh
# A language model of any text, shown on Shakespeare.
#   examples/shakespeare.sh TEXT [OUT] [MINUTES]
# TEXT is a file, such as char-rnn's tinyshakespeare/input.txt, or a folder with shakespeare/input.txt.
set -eu
text=${1:?usage: shakespeare.sh TEXT [OUT] [MINUTES]} out=${2:-runs/shakespeare} minutes=${3:-3}
[ -d "$text" ] && text=$text/shakespeare/input.txt

nmtkit preprocess --task lm --train "$text" --destdir "$out/work"
nmtkit train "$out/work" --save-dir "$out/model" --max-minutes "$minutes"
nmtkit generate --model "$out/model" --prompt "ROMEO:" --max-len 120 --seed 1
