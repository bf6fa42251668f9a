#!/bin/sh
# The browsers and Graphviz, with which the tests read the explorer and the exports. Users need none.
set -eu

command -v chromium >/dev/null && command -v firefox-esr >/dev/null && command -v dot >/dev/null && exit
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    apt-get install -qq --yes --no-install-recommends chromium firefox-esr graphviz fonts-liberation
else
    echo "Some tests will skip until chromium, firefox-esr and Graphviz's dot are on PATH." >&2
fi
