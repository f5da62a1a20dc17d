package kube

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
)

// The API server stores objects that are too deep or too large to be values.
// Refusing one would fail every list that has it, and leave no way to write its
// status or remove its finalizer. So the parts at fault are left out, and a text
// stands in for each. A write puts them back, so no data is lost.

// An abridgement is an object's JSON, less what cannot be decoded.
type abridgement struct {
	text []byte
	// cost is about the memory that text takes once it is decoded.
	cost int
	// omitted holds the parts that were left out, by the JSON of their stand-ins,
	// and problem says why. Both are nil for an object that is whole.
	omitted map[string][]byte
	problem error
}

var standIn = regexp.MustCompile(`"\(omitted: past the [a-z-]+ limit, sha256 [0-9a-f]{32}\)"`)

// deepestObject leaves a tenth of the depth for the results and lists that an object is put in.
func deepestObject() int { return limit.DataDepth.Max() - limit.DataDepth.Max()/10 }

// largestObject leaves room for the copies that make a resource into variables.
func largestObject() int { return limit.RunMemory.Max() / 4 }

func abridge(text []byte) abridgement {
	size := rawjson.Measure(text)
	a := abridgement{text: text, cost: size.Bytes}
	if a.cost > largestObject() {
		a.problem = fmt.Errorf("its data would take %d bytes of memory, and one object may take %d: %w",
			a.cost, largestObject(), &limit.Error{Limit: limit.RunMemory})
		// As much as can be is kept, for those who read only a field or two.
		for levels := 3; levels > 0 && a.cost > largestObject(); levels-- {
			a.omitted = nil
			a.text = a.withoutLarge(text, levels)
			a.cost = rawjson.Measure(a.text).Bytes
		}
	}
	if size.Depth > deepestObject() {
		a.problem = fmt.Errorf("its data is nested %d deep, and an object's may be %d: %w",
			size.Depth, deepestObject(), &limit.Error{Limit: limit.DataDepth})
		kept := deepestObject() / 2
		a.text = rawjson.ReplaceAt(a.text, kept, func(part []byte) []byte {
			if kept+rawjson.Measure(part).Depth <= deepestObject() {
				return part
			}
			return a.omit(part, limit.DataDepth)
		})
		a.cost = rawjson.Measure(a.text).Bytes
	}
	return a
}

// withoutLarge omits the large fields of an object, looking so many levels down.
func (a *abridgement) withoutLarge(object []byte, levels int) []byte {
	return rawjson.ReplaceFields(object, func(name string, field []byte) []byte {
		// The operator itself needs the rest of these two.
		needed := levels == 1 && (name == "metadata" || name == "status")
		switch {
		case rawjson.Measure(field).Bytes <= largestObject()/16:
			return field
		case field[0] == '{' && (levels > 1 || needed):
			return a.withoutLarge(field, levels-1)
		}
		return a.omit(field, limit.RunMemory)
	})
}

// omit returns the stand-in for a part. It changes when the part does.
func (a *abridgement) omit(part []byte, past *limit.Limit) []byte {
	sum := sha256.Sum256(part)
	text := fmt.Sprintf(`"(omitted: past the %s limit, sha256 %x)"`, past.Name, sum[:16])
	if a.omitted == nil {
		a.omitted = map[string][]byte{}
	}
	a.omitted[text] = bytes.Clone(part)
	return []byte(text)
}

// restore puts omitted parts back in the place of their stand-ins.
func restore(text []byte, omitted map[string][]byte) []byte {
	if len(omitted) == 0 {
		return text
	}
	return standIn.ReplaceAllFunc(text, func(found []byte) []byte {
		if part, ok := omitted[string(found)]; ok {
			return part
		}
		return found
	})
}
