// Package changes implements trackChanges. It keeps, in an annotation, the spec
// and labels that were last handled successfully, and compares a resource with them.
package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Annotation holds the record: JSON with the format's version, the resource's
// uid, its labels and its spec. It holds no annotations, so it never nests.
//
// Passwords are recorded as digests. A change of one is seen, but its old value
// is not kept.
const Annotation = "playbook-operator/last-handled"

const (
	formatVersion = 1
	lostPassword  = "********"
)

// A Comparison sets a resource beside its record.
type Comparison struct {
	// Old and New have the shape {metadata: {labels}, spec}. Old is nil when
	// nothing has been recorded.
	Old, New *value.Map
	// Diff lists what differs, each as {op, path, old, new}.
	Diff []value.Value
	// Unreadable says why a record that is there was disregarded.
	Unreadable error

	object *value.Map
	schema *openapi.Schema
}

// Compare compares object, whose kind has the given schema, with the text of a record.
func Compare(object *value.Map, text string, schema *openapi.Schema) *Comparison {
	c := &Comparison{object: object, schema: schema, New: essence(object.Map("metadata", "labels"), object.Dig("spec"))}
	before := essence(nil, nil)
	record, err := read(object, text)
	if c.Unreadable = err; record != nil {
		current := map[string]string{}
		for _, password := range schema.Passwords(c.New) {
			current[c.digest(password)] = password
		}
		before = essence(record.Map("labels"), schema.Field("spec").ReplacePasswords(record.Dig("spec"), func(stored string) value.Value {
			if password, same := current[stored]; same {
				return password
			}
			if _, same := current[c.digest(stored)]; same { // recorded before it was declared a password
				return stored
			}
			return lostPassword
		}))
		c.Old = before
	}
	c.Diff = appendDiff(nil, nil, before, c.New)
	return c
}

// read returns the record in text, or nil. One that was copied from another
// resource, as by exporting and applying it, does not count.
func read(object *value.Map, text string) (*value.Map, error) {
	if text == "" {
		return nil, nil
	}
	parsed, err := codec.ParseUnsafeJSON([]byte(text))
	record, _ := parsed.(*value.Map)
	switch {
	case err != nil || record == nil:
		return nil, fmt.Errorf("the annotation %s is not a JSON object", Annotation)
	case record.Int("version") != formatVersion:
		return nil, fmt.Errorf("the annotation %s has format %d, and this operator reads %d", Annotation, record.Int("version"), formatVersion)
	case record.String("uid") != object.String("metadata", "uid"):
		return nil, nil
	}
	return record, nil
}

// Record returns the annotation's text for the resource as it was compared. The
// error says that it does not fit.
func (c *Comparison) Record() (string, error) {
	spec := c.schema.Field("spec").ReplacePasswords(c.New.Dig("spec"), func(password string) value.Value { return c.digest(password) })
	record, err := codec.AppendJSON(nil, value.MapOf(
		"version", formatVersion,
		"uid", c.object.String("metadata", "uid"),
		"labels", c.New.Map("metadata", "labels"),
		"spec", spec))
	if err != nil {
		return "", err
	}
	room := validation.TotalAnnotationSizeLimitB - len(Annotation)
	for name, text := range c.object.Map("metadata", "annotations").Without(Annotation).All() {
		room -= len(value.Str(name)) + len(value.Str(text))
	}
	if len(record) > room {
		return "", fmt.Errorf("the resource is too large for trackChanges: its spec and labels take %d bytes, and its annotations have room for %d; "+
			"move large values to a ConfigMap, or turn trackChanges off", len(record), max(room, 0))
	}
	return string(record), nil
}

func (c *Comparison) digest(password string) string {
	sum := sha256.Sum256([]byte(c.object.String("metadata", "uid") + password))
	return "sha256:" + hex.EncodeToString(sum[:])
}

func essence(labels *value.Map, spec value.Value) *value.Map {
	if spec == nil {
		spec = value.NewMap(0)
	}
	return variables.AsData(value.MapOf("metadata", value.MapOf("labels", labels.Clone()), "spec", spec)).(*value.Map)
}
