#!/usr/bin/env bash
# Builds every image with buildah, on a Linux machine that has no container
# engine and reaches no registry. It runs as root. The base stands in for UBI,
# and is made of this machine's shell and CA certificates; the builder is that
# base with this machine's Go, and its caches, mounted. The Python target copies
# the environment of with-ansible.sh, where UBI would use microdnf, and gives pip
# an empty list. PREBUILT names a binary to use in place of the static build,
# which shares nothing with other builds' caches.
#
# Images go to buildah's store, which `make image-test` keeps in a folder of its own.
set -euo pipefail
cd "$(dirname "$0")/.."

export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs

container=$(buildah from scratch)
root=$(buildah mount "$container")
mkdir -p "$root"/{bin,etc/ssl/certs,root}
mkdir -m 1777 "$root/tmp"
for name in sh cat chmod chown cp id ln mkdir rm sleep sort; do
	program=$(type -P "$name")
	cp -L "$program" "$root/bin/$name"
	ldd "$program" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$root"
done
libraries=$(dirname "$(ldd /bin/sh | grep -o '/[^ ]*/libc\.so\.6')")
cp -RL --parents -t "$root" "$libraries"/lib{dl,m,pthread,resolv,rt,util}.so.? /usr/lib/locale/C.utf8 # for Python
cp -L /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
echo root:x:0:0:root:/root:/bin/sh >"$root/etc/passwd"
echo root:x:0: >"$root/etc/group"
buildah config --env PATH=/usr/local/bin:/bin "$container"
buildah commit --quiet "$container" localhost/base
buildah config --env PATH=/go/root/bin:/bin --env GOMODCACHE=/go/modules --env GOCACHE=/go/cache --env GOPROXY=off "$container"
buildah commit --quiet --rm "$container" localhost/builder

go mod download
python=$(hack/with-ansible.sh python -c 'import sys; print(sys.prefix)')
flags="--build-arg BUILDER_IMAGE=localhost/builder --build-arg BASE_IMAGE=localhost/base"
flags+=" -v $(go env GOROOT):/go/root:ro -v $(go env GOMODCACHE):/go/modules -v $(go env GOCACHE):/go/cache"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
if [ -n "${PREBUILT:-}" ]; then
	printf '%s\n' '#!/bin/sh' 'mkdir -p "${1%/*}" && cp /mnt/prebuilt "$1"' >"$scratch/build"
	chmod +x "$scratch/build"
	flags+=" -v $PREBUILT:/mnt/prebuilt:ro -v $scratch/build:/src/hack/build-release.sh:ro"
fi
build() { make CONTAINER_TOOL=buildah IMG=localhost/examples BUNDLE_IMG=localhost/bundle "$@"; }
build BUILD_FLAGS="$flags" runtime-image docker-build bundle-build
# The environment's scripts name its own path.
install="cp -R /mnt/python/. /usr/local && mkdir -p ${python%/*} && ln -s /usr/local $python"
echo '# PyPI is not asked.' >"$scratch/requirements.txt"
flags+=" -v $python:/mnt/python:ro -v $scratch/requirements.txt:/usr/local/share/playbook-operator/requirements.txt:ro"
build BUILD_FLAGS="$flags --build-arg INSTALL_PYTHON='$install'" python-image
