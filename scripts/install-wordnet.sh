#!/bin/sh
# WordNet for --method regneri. The argument is the Python that scriptkb is installed in.
set -eu
python=$1

has_wordnet() { "$python" -c 'from kb.papers.wordnet import load_wordnet; load_wordnet()' 2>/dev/null; }

has_wordnet && exit
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    apt-get install -qq --yes wordnet-base wordnet-sense-index
else
    "$python" -m nltk.downloader wordnet
fi
has_wordnet
