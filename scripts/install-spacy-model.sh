#!/bin/sh
# spaCy's English model, for the extra `prose`. The argument is the Python that scriptkb is in.
set -eu
python=$1

has_model() { "$python" -c 'import en_core_web_sm' 2>/dev/null; }

has_model && exit
if command -v micromamba >/dev/null; then
    # conda-forge's build is pure Python, so it serves any environment.
    prefix=$(mktemp -d)
    trap 'rm -rf "$prefix"' EXIT
    micromamba create --quiet --yes --no-deps --always-copy --prefix "$prefix/model" \
        --channel conda-forge 'spacy-model-en_core_web_sm=3.8'
    packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    find "$prefix" -type d -name 'en_core_web_sm*' -prune -exec cp -R {} "$packages" \;
else
    "$python" -m spacy download en_core_web_sm
fi
has_model
