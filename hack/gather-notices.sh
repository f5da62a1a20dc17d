#!/bin/sh
# Copies the licences and notices of Go, and of each module that the binary links, to the given folder.
set -eu

output=${1:?usage: gather-notices.sh FOLDER}
modules=$(CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/playbook-operator)
printf '%s\n' "go $(go env GOROOT)" "$modules" | sort -u | while read -r module folder; do
	[ -n "$module" ] || continue
	found=
	for file in "$folder"/LICEN[CS]E* "$folder"/[Ll]icen[cs]e* "$folder"/COPYING* "$folder"/NOTICE* "$folder"/PATENTS*; do
		[ -f "$file" ] || continue
		mkdir -p "$output/$module"
		cat "$file" >"$output/$module/${file##*/}"
		found=yes
	done
	[ -n "$found" ] || { echo "$module has no licence file in $folder" >&2; exit 1; }
done
