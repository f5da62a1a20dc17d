package codec

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A knownKey is one text as an author's and as an unsafe value. It keeps no document alive.
type knownKey struct {
	text          string
	plain, unsafe value.Value
}

// Half of all the text in objects is the same few hundred keys. Making each a value
// takes an allocation, so all parsers share the latest one for each hash.
var (
	knownKeys [2048]atomic.Pointer[knownKey]
	keySeed   = maphash.MakeSeed()
)

const longestKnownKey = 64

// knownAs returns the value of a key that is no longer than longestKnownKey.
func knownAs(text string, unsafe bool) value.Value {
	slot := &knownKeys[maphash.String(keySeed, text)%uint64(len(knownKeys))]
	key := slot.Load()
	if key == nil || key.text != text {
		text = strings.Clone(text)
		key = &knownKey{text, text, taint.Unsafe(text)}
		slot.Store(key)
	}
	if unsafe {
		return key.unsafe
	}
	return key.plain
}
