#!/usr/bin/env bash
# installed_test.sh BUILD installs a build, then builds and runs a user's project against it.
set -euo pipefail
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix"
cp "$here/CMakeLists.txt" "$here/../../examples/gemm_and_convolution.cpp" "$work"
cmake -S "$work" -B "$work/build" -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/build"
# With its warnings, one of which would tell of a missing helper.
LOCKSTEP_CACHE_DIR=$work/cache "$work/build/user" 2>&1 | diff - <(printf 'c = 4 5 10 11\ny = 12 16\n')
