#!/usr/bin/env bash
# Builds mod.wasm. It needs clang, lld and wasi-libc, from which it takes malloc and no system call.
# The arguments are how to run modstep, if that is not on the PATH.

set -euo pipefail
here=$(dirname "$0")
module=$(mktemp)
trap 'rm -f "$module"' EXIT
clang --target=wasm32-wasi -O2 -mbulk-memory -Wall -Wextra -Werror -Wno-unused-parameter \
    -nostartfiles -Wl,--no-entry,--stack-first,-z,stack-size=65536 \
    "$here/shoals.c" "$here/bindings/simulation.c" -o "$module"
"${@:-modstep}" componentize "$module" --into "$here"
