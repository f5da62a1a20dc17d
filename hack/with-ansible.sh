#!/usr/bin/env bash
# Runs a command with real Ansible on the PATH, and fetches that first if need be.
# One environment holds ansible-core 2.17 and the Python libraries. Another lends
# its collections and, with ANSIBLE_CORE=2.20, its ansible-core. operator_sdk.util
# is in neither: name the collections folder that has it in ANSIBLE_COLLECTIONS_PATH.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/playbook-operator

provide() {
  local prefix=$cache/$1
  shift
  [ ! -e "$prefix/.complete" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Real Ansible is installed with micromamba; put that on the PATH." >&2
    exit 1
  fi
  echo "Fetching $* from conda-forge into $prefix" >&2
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/.complete"
}

provide ansible-2.17 python=3.12 ansible-core=2.17 python-kubernetes jsonpatch jmespath cryptography passlib "bcrypt<5" netaddr
provide ansible-collections ansible=13.4.0

collections=("$cache"/ansible-collections/lib/python3.*/site-packages)
export PATH=$cache/ansible-2.17/bin:$PATH LC_ALL=C.UTF-8
export ANSIBLE_COLLECTIONS_PATH=${ANSIBLE_COLLECTIONS_PATH:+$ANSIBLE_COLLECTIONS_PATH:}${collections[0]}
if [ "${ANSIBLE_CORE:-}" = 2.20 ]; then
  mkdir -p "$cache/ansible-2.20"
  [ -e "$cache/ansible-2.20/ansible" ] || ln -s "${collections[0]}/ansible" "$cache/ansible-2.20/"
  export PYTHONPATH=$cache/ansible-2.20
fi
exec "$@"
