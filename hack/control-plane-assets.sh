#!/usr/bin/env bash
# Prints the folder that holds etcd, kube-apiserver and kubectl, and fetches them
# first if need be. Progress goes to standard error.
set -euo pipefail

version=1.34
cache=${XDG_CACHE_HOME:-$HOME/.cache}/playbook-operator

if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
  echo "$KUBEBUILDER_ASSETS"
elif command -v micromamba >/dev/null; then
  prefix=$cache/kubernetes-$version
  if [ ! -e "$prefix/.complete" ]; then
    echo "Fetching etcd and Kubernetes $version from conda-forge into $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "kubernetes-server=$version" "kubernetes-client=$version" etcd >&2
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
else
  echo "Finding etcd and Kubernetes $version with setup-envtest, which fetches them once into $cache" >&2
  go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use "$version.x" --bin-dir "$cache/envtest" --print path
  echo
fi
