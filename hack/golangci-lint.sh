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

# A cached finding holds the path of the checkout that made it, and its nolint comment is looked for there.
# So each checkout has a cache of its own.
GOLANGCI_LINT_CACHE=$(cd "$(dirname "$0")/.." && pwd)/.cache/golangci-lint
export GOLANGCI_LINT_CACHE
exec "$prefix/bin/golangci-lint" "$@"
