#!/usr/bin/env bash
# Lints the C. The runtime's parts are not whole files, so they are joined as the compiler joins them, for each host.
set -euo pipefail
cd "$(dirname "$0")/../../../backend/native/runtime"
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
joined() {
    echo '#define MT_THREADS 0'
    printf "#include \"$PWD/%s.h\"\n" core maths memory threads operands format random files elements binary scan blas "$@"
    echo 'static mt_site mt_site_of(int site) { return (mt_site){"", site, "", ""}; }'
    echo 'static void mt_entry(const void *unused) { (void)unused; }'
}
joined executable >"$folder/executable.c"
joined host_arrays gateway >"$folder/function.c"
files=("$folder"/*.c ../../../tests/benchmarks/*.c)
gcc -fsyntax-only -fopenmp -Wall -Wextra -Werror -isystem "$(mkoctfile -p OCTINCLUDEDIR)" "${files[@]}"
cppcheck --quiet --error-exitcode=1 --enable=warning,portability -D_OPENMP '-D__has_feature(x)=0' "${files[@]}"
