#!/usr/bin/env bash
# Checks our own C++: its format, then compiler warnings and clang-tidy as errors.
# Arguments name the source files to compile; the default is all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t own < <(find src -name '*.h' -o -name '*.cpp' ! -name RcppExports.cpp)
clang-format --dry-run --Werror "${own[@]}"

sources=("$@")
if [ $# -eq 0 ]; then sources=(src/bind*.cpp src/core/*.cpp); fi
mapfile -t includes < <(Rscript -e 'for (path in c(R.home("include"),
  sapply(c("Rcpp", "RcppEigen", "RcppParallel"), function(package)
    system.file("include", package = package)))) writeLines(c("-isystem", path))')
flags=(-std=gnu++17 -DNDEBUG -Wall -Wextra -Wpedantic -Wshadow -Werror "${includes[@]}")

printf '%s\n' "${sources[@]}" | xargs -P 2 -I {} g++ -fsyntax-only "${flags[@]}" {}
printf '%s\n' "${sources[@]}" | xargs -P 2 -I {} clang-tidy --quiet {} -- "${flags[@]}"
