#!/usr/bin/env bash
# Runs golangci-lint, and fetches it first if need be.
set -euo pipefail

version=2.12.2
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/playbook-operator/golangci-lint-$version

if [ ! -x "$prefix/bin/golangci-lint" ]; then
  echo "Fetching golangci-lint $version into $prefix" >&2
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge --no-deps "golangci-lint=$version" >&2
  else
    GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
  fi
fi
exec "$prefix/bin/golangci-lint" "$@"
