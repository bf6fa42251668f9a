#!/usr/bin/env bash
# Fails if a system that the README promises would have to compile a dependency or an extra's.
set -euo pipefail
cd "$(dirname "$0")/.."
export MACOSX_DEPLOYMENT_TARGET=15.0

for system in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do
    for python in 3.11 3.12 3.13 3.14; do
        echo "Resolving wheels for Python $python on $system"
        .venv/bin/python -m uv pip compile pyproject.toml --extra all --quiet --only-binary :all: \
            --python .venv/bin/python --python-version $python --python-platform $system >/dev/null
    done
done
