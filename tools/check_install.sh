#!/usr/bin/env bash
# Installs the last commit from a wheel and from a git URL, each into a new venv outside the checkout,
# and runs the demo there with no C compiler and a home that not even root can write to.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"

"${PYTHON:-python3}" -m pip wheel --quiet --no-deps "git+file://$project"
for source in "$place"/*.whl "git+file://$project"; do
    "${PYTHON:-python3}" -m venv --clear venv
    venv/bin/pip install --quiet --only-binary :all: "$source"
    env -i HOME=/proc PATH="$place/venv/bin" rushlight info
    env -i HOME=/proc PATH="$place/venv/bin" rushlight demo | tee report
    grep -Eq 'accuracy: (9[7-9]|100)' report
done
