#!/usr/bin/env bash
# Builds a copy of the package in another way, and runs the tests on it.
#   clang      with clang++
#   sanitize   under the address and undefined-behaviour sanitizers, with Eigen's
#              and the standard library's assertions on
# A second argument filters the test files.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/library" "$work/kautocov"
git ls-files | tar -cf - -T - | tar -xf - -C "$work/kautocov"

runtime=()
case "${1:-}" in
  clang)
    printf '%s\n' 'CXX17 = clang++' 'CXX17FLAGS = -O2 -Wall' >"$work/Makevars"
    ;;
  sanitize)
    flags='-fsanitize=address,undefined -fno-sanitize-recover=all'
    printf '%s\n' "CXX17FLAGS = -O1 -g1 $flags -UNDEBUG -D_GLIBCXX_ASSERTIONS" \
      "LDFLAGS += $flags" >"$work/Makevars"
    # R itself is not instrumented, so the runtimes have to be loaded first.
    runtime=(ASAN_OPTIONS=detect_leaks=0
      "LD_PRELOAD=$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)")
    ;;
  *)
    echo "Usage: $0 clang|sanitize [filter]" >&2
    exit 2
    ;;
esac

cd "$work/kautocov"
export R_LIBS="$work/library${R_LIBS:+:$R_LIBS}"
R_MAKEVARS_USER="$work/Makevars" MAKEFLAGS="${MAKEFLAGS:--j2}" \
  R CMD INSTALL --no-test-load --library="$work/library" .
env "${runtime[@]}" Rscript tools/test.R "${@:2}"
