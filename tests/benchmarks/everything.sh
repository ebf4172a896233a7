#!/usr/bin/env bash
# Runs every benchmark beside its peers, and prints the tables of the manual.
#
#     tests/benchmarks/everything.sh [CORPUS]
#
# CORPUS is a large folder of MATLAB. Without it, the one that the manual uses is fetched into target/corpus.
set -euo pipefail
corpus=${1:+$(realpath "$1")}
cd "$(dirname "$0")/../.."
if [[ -z $corpus ]]; then
    corpus=$PWD/target/corpus
    tests/benchmarks/fetch_corpus.sh "$corpus"
fi
[[ -v MATILE ]] || cargo build --release --locked
export MATILE=${MATILE:-$PWD/target/release/matile}
python3 -m venv target/python
target/python/bin/pip install -q -r tests/benchmarks/requirements.txt

table() {
    printf '\n## %s\n\n' "$1"
    target/python/bin/python "tests/benchmarks/$2" "${@:3}"
}

table 'Reading real code' reading.py "$corpus"
table 'Large files' scaling.py
table 'The editor' editor.py "$corpus"
table 'C' native.py
table 'Compiler passes' passes.py
table 'Slice hoisting' hoisting.py
printf '\n## Cache stalls\n\n'
tests/benchmarks/stalls.sh "$MATILE"
for job in unseen speedups migration placements; do
    table "Tiles: $job" tiles.py "$job"
done
for job in simulator scaling; do
    table "Tiles: $job" tiles.py "$job"
done
