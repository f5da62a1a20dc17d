#!/usr/bin/env bash
# Builds every image with buildah, on a Linux machine that has no container
# engine and reaches no registry. It runs as root. The base stands in for UBI,
# and is made of this machine's shell and CA certificates; the builder is that
# base with this machine's Go, and its caches, mounted. The Python target copies
# the environment of with-ansible.sh, where UBI would use microdnf and pip.
#
# Images go to buildah's store, which `make image-test` keeps in a folder of its own.
set -euo pipefail
cd "$(dirname "$0")/.."

export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs

container=$(buildah from scratch)
root=$(buildah mount "$container")
mkdir -p "$root"/{bin,etc/ssl/certs,root}
mkdir -m 1777 "$root/tmp"
for name in sh cat chmod chown cp id ln mkdir rm sleep; do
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
build() { make CONTAINER_TOOL=buildah IMG=localhost/examples BUNDLE_IMG=localhost/bundle "$@"; }
build BUILD_FLAGS="$flags" runtime-image docker-build bundle-build
# The environment's scripts name its own path.
install="cp -R /mnt/python /opt/python && mkdir -p ${python%/*} && ln -s /opt/python $python"
build BUILD_FLAGS="$flags -v $python:/mnt/python:ro --build-arg INSTALL_PYTHON='$install'" python-image
