#!/usr/bin/env bash
# Writes a release archive for each of PLATFORMS, and their checksums, to dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

: "${VERSION:?set VERSION, or run make dist}"
: "${PLATFORMS:=linux/amd64 linux/arm64 linux/ppc64le linux/s390x darwin/amd64 darwin/arm64}"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -R README.md docs "$stage"
[[ ! -f LICENSE ]] || cp LICENSE "$stage"

rm -rf dist
mkdir dist
for platform in $PLATFORMS; do
	archive=dist/playbook-operator_${VERSION#v}_${platform/\//_}.tar.gz
	echo "Building $archive"
	GOOS=${platform%/*} GOARCH=${platform#*/} hack/build-release.sh "$stage/playbook-operator"
	(cd "$stage" && tar -czf - -- *) >"$archive"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum -- *.tar.gz
else
	shasum -a 256 -- *.tar.gz
fi | tee checksums.txt
