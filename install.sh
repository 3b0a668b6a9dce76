#!/bin/sh
# Installs nmtkit into .venv with the tested versions in constraints.txt.
#   ./install.sh [EXTRAS]      for example: ./install.sh test,lint
set -eu
cd "$(dirname "$0")"
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
pip() { .venv/bin/python -m pip --disable-pip-version-check --quiet "$@" >&2; }
pip install --constraint constraints.txt torch
pip install --constraint constraints.txt --editable ".${1:+[$1]}"
.venv/bin/python -m compileall -q nmtkit  # pip does this only for an install that is not editable
