#!/usr/bin/env bash
# Sets up a virtual environment, then runs the gait experiment or the tests.
#
#   ./run.sh [FLAGS]         python -m experiments.gait; without flags, ten splits of synthetic walks
#   ./run.sh test [ARGS]     pytest
#   ./run.sh setup           only the set-up
#
# PYTHON (default python3) makes the environment, and VENV (default .venv in the checkout) is where it goes.
set -euo pipefail
checkout=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python3}
venv=${VENV:-$checkout/.venv}

wanted=$(cat "$checkout/setup.cfg" "$checkout/constraints.txt" | cksum)
if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
  if [ ! -x "$venv/bin/pip" ]; then
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gaitav needs Python 3.11 or later: set PYTHON")'
    "$python" -m venv "$venv"
  fi
  echo "Installing gaitav into $venv" >&2
  "$venv/bin/pip" install --quiet --constraint "$checkout/constraints.txt" --editable "$checkout[test]" >&2
  echo "$wanted" > "$venv/installed"
fi

case ${1:-} in
  setup) ;;
  test) cd "$checkout" && exec "$venv/bin/python" -m pytest "${@:2}" ;;
  *) exec "$venv/bin/python" -m experiments.gait "$@" ;;
esac
