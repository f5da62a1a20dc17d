package cache

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
)

// Of an object for which the cache's part of memory has no room, a store holds an
// outline: the metadata, a short status, and a hash and the length of the whole.
// That is enough to judge its events, and a read of it goes to the server.

// outlineStart begins an outline. No server puts a tab before its JSON.
const outlineStart = "\t{\"outline\":"

// longestDetail is the longest status or annotation that an outline keeps.
const longestDetail = 2 << 10

// IsOutline reports whether an object's JSON is only its outline.
func IsOutline(text []byte) bool { return bytes.HasPrefix(text, []byte(outlineStart)) }

// hold returns what a store keeps of an object: its JSON, or else its outline.
func hold(text []byte) []byte {
	if limit.Cache(text) {
		return text
	}
	o := Inspect(text)
	metadata := rawjson.ReplaceFields(o.Metadata, func(name string, field []byte) []byte {
		switch name {
		case "managedFields":
			return []byte("[]")
		case "annotations":
			return rawjson.ReplaceFields(field, shorten)
		}
		return field
	})
	outline := fmt.Appendf(nil, `%s{"content":%d,"length":%d},"metadata":%s`, outlineStart, o.Content(), len(text), metadata)
	if status := shortStatus(text); status != nil {
		outline = append(append(outline, `,"status":`...), status...)
	}
	return bytes.Clone(append(outline, '}'))
}

// shorten replaces a long value by its hash.
func shorten(_ string, value []byte) []byte {
	if len(value) <= longestDetail {
		return value
	}
	return fmt.Appendf(nil, `"%x"`, Hash(value))
}

// shortStatus is the same for an object and for its outline.
func shortStatus(text []byte) []byte { return shorten("", rawjson.Dig(text, "status")) }

func outlined(outline []byte, name string) uint64 {
	n, _ := strconv.ParseUint(rawjson.String(outline, "outline", name), 10, 64) // hold wrote it
	return n
}

// whole returns a held body, or nil if it is an outline.
func whole(body []byte) []byte {
	if IsOutline(body) {
		return nil
	}
	return body
}

// Length returns how long an object's JSON was when it was last held, or 0.
func (s *Store) Length(key Key) int {
	body := s.Last(key)
	if IsOutline(body) {
		return int(outlined(body, "length"))
	}
	return len(body)
}
