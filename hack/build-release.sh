#!/bin/sh
# Builds a static playbook-operator at the given path, for GOOS and GOARCH, with any build tags.
# VERSION and COMMIT are what `playbook-operator version` will say.
set -eu

output=${1:?usage: build-release.sh OUTPUT [TAGS]}
package=github.com/playbook-operator/playbook-operator/internal/version
CGO_ENABLED=0 exec go build -trimpath -buildvcs=false -tags "${2:-}" -o "$output" \
	-ldflags "-s -w -X $package.Version=${VERSION:-} -X $package.Commit=${COMMIT:-}" ./cmd/playbook-operator
