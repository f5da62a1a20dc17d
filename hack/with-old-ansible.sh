#!/usr/bin/env bash
# Runs a command with the Python and Ansible of an older ansible-operator image on
# the PATH, and fetches those first if need be. It has no collections.
#
#   with-old-ansible.sh 3.6|3.8|3.9 COMMAND...
set -euo pipefail

python=${1:?usage: with-old-ansible.sh 3.6|3.8|3.9 COMMAND...}
shift
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/playbook-operator/old-python-$python

create() { micromamba create --yes --quiet --no-pyc --override-channels --channel conda-forge --prefix "$@" >&2; }

if [ ! -e "$prefix/.complete" ]; then
  case $python in
  3.6) create "$prefix" python=3.6 pip 'jinja2<3' pyyaml cryptography ;;
  3.8) create "$prefix" python=3.8 pip 'jinja2<3.1' pyyaml cryptography ;;
  3.9) create "$prefix" python=3.9 pip ansible-core=2.15 ;;
  *) echo "No ansible-operator image has Python $python: choose 3.6, 3.8 or 3.9." >&2 && exit 1 ;;
  esac
  if [ "$python" != 3.9 ]; then
    # conda-forge's Ansible 2.9 asks for clouds' libraries that no longer resolve, so it is fetched alone. It is pure Python.
    create "$prefix-ansible" https://conda.anaconda.org/conda-forge/linux-64/ansible-2.9.13-py38h32f6830_1.tar.bz2
    cp -R "$prefix-ansible/lib/python3.8/site-packages/ansible" "$prefix/lib/python$python/site-packages/"
    for program in ansible ansible-inventory ansible-playbook; do
      sed "1s|.*|#!$prefix/bin/python|" "$prefix-ansible/bin/$program" >"$prefix/bin/$program"
      chmod +x "$prefix/bin/$program"
    done
    rm -r "$prefix-ansible"
  fi
  touch "$prefix/.complete"
fi

export PATH=$prefix/bin:$PATH LC_ALL=C.UTF-8
exec "$@"
