#!/bin/sh
# Builds a static playbook-operator at the given path, for GOOS and GOARCH.
# VERSION and COMMIT are what `playbook-operator version` will say.
set -eu

output=${1:?usage: build-release.sh OUTPUT}
package=github.com/playbook-operator/playbook-operator/internal/version
CGO_ENABLED=0 exec go build -trimpath -buildvcs=false -o "$output" \
	-ldflags "-s -w -X $package.Version=${VERSION:-} -X $package.Commit=${COMMIT:-}" ./cmd/playbook-operator
