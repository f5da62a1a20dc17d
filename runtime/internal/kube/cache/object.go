package cache

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A Key names an object within its kind.
type Key struct{ Namespace, Name string }

// KeyOf returns the key of ref.
func KeyOf(ref plugin.Ref) Key {
	if !ref.Kind.Namespaced {
		return Key{Name: ref.Name}
	}
	return Key{ref.Namespace, ref.Name}
}

// An Object is an object's JSON, with its metadata located.
type Object struct {
	Key
	// Version is the resourceVersion, or 0 when that is not a number.
	Version uint64
	// Metadata, Labels, Annotations and Owners are slices of JSON, or nil.
	JSON, Metadata, Labels, Annotations, Owners []byte

	typed   bool   // it has its kind, which the items of some lists lack
	managed []byte // managedFields, with its name and the comma before it
	labels  labels.Set
}

// Inspect locates the metadata in an object's JSON, and reads no further.
func Inspect(text []byte) *Object {
	o := &Object{JSON: text}
	top := rawjson.Open(text)
	for name := top.Name(); string(name) != "metadata"; name = top.Name() {
		if o.typed = o.typed || string(name) == "kind"; top.Value() == nil {
			return o
		}
	}
	var previous []byte
	metadata := top.Enter()
	for name := metadata.Name(); name != nil; name = metadata.Name() {
		member := metadata.Value()
		if member == nil {
			break
		}
		switch string(name) {
		case "name":
			o.Name = rawjson.String(member)
		case "namespace":
			o.Namespace = rawjson.String(member)
		case "resourceVersion":
			o.Version, _ = strconv.ParseUint(rawjson.String(member), 10, 64)
		case "labels":
			o.Labels = member
		case "annotations":
			o.Annotations = member
		case "ownerReferences":
			o.Owners = member
		case "managedFields":
			if previous != nil {
				o.managed = text[o.offset(previous)+len(previous) : o.offset(member)+len(member)]
			}
		}
		previous = member
	}
	o.Metadata = metadata.Whole()
	return o
}

// offset returns where a slice of o.JSON starts.
func (o *Object) offset(part []byte) int { return cap(o.JSON) - cap(part) }

// UID returns metadata.uid.
func (o *Object) UID() string { return rawjson.String(o.Metadata, "uid") }

// Deleting reports whether the object has a deletionTimestamp.
func (o *Object) Deleting() bool { return rawjson.Dig(o.Metadata, "deletionTimestamp") != nil }

// Copy returns the object's JSON in a new slice, with its apiVersion and kind.
// When lean, it leaves out managedFields, which is about half of a typical
// object, unless someone uses server-side apply on it.
func (o *Object) Copy(kind *plugin.Kind, lean bool) []byte {
	head, tail := o.JSON, []byte(nil)
	if lean && o.managed != nil && !bytes.Contains(o.managed, []byte(`"operation":"Apply"`)) {
		at := o.offset(o.managed)
		head, tail = o.JSON[:at], o.JSON[at+len(o.managed):]
	}
	if o.typed || o.Metadata == nil {
		return slices.Concat(head, tail)
	}
	opening := `{"kind":"` + kind.Kind + `","apiVersion":"` + kind.APIVersion() + `",`
	return slices.Concat([]byte(opening), head[bytes.IndexByte(head, '{')+1:], tail)
}

var seed = maphash.MakeSeed()

// Hash returns a hash of text that holds within this process.
func Hash(text []byte) uint64 { return maphash.Bytes(seed, text) }

// Content returns a hash of everything but the status and the metadata that
// the server keeps for its own bookkeeping.
func (o *Object) Content() uint64 {
	if IsOutline(o.JSON) {
		return outlined(o.JSON, "content")
	}
	var hash maphash.Hash
	hash.SetSeed(seed)
	add := func(object []byte, except ...string) {
		for name, member := range rawjson.Fields(object) {
			if !slices.Contains(except, string(name)) {
				_, _ = hash.Write(name)
				_, _ = hash.Write(member)
			}
		}
	}
	add(o.JSON, "apiVersion", "kind", "metadata", "status")
	add(o.Metadata, "resourceVersion", "generation", "managedFields")
	return hash.Sum64()
}

func (o *Object) matches(selector labels.Selector) bool {
	if selector.Empty() {
		return true
	}
	if o.labels == nil {
		o.labels = labels.Set{}
		for name, text := range rawjson.Fields(o.Labels) {
			o.labels[string(name)] = rawjson.String(text)
		}
	}
	return selector.Matches(o.labels)
}
