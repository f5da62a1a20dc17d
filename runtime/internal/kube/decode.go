package kube

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A snapshot is one state of an object, in both its forms.
type snapshot struct {
	json   []byte
	object *value.Map
}

// A decoder turns a session's JSON into values and back. It tells the run of the
// secrets in them, and remembers the latest objects.
type decoder struct {
	// secrets may be nil.
	secrets *redact.Secrets
	owner   ownership.ID
	log     *slog.Logger

	mu sync.Mutex
	// recent takes size bytes of memory, of which pinned are counted in the run's share.
	recent       map[objectID]decoded
	size, pinned int
	// omitted and problems are those of every abridgement.
	omitted  map[string][]byte
	problems map[objectID]error
}

type decoded struct {
	snapshot
	// parsed is json, or its abridgement.
	parsed []byte
	cost   int
}

const (
	// mostRecent bounds the memory of the objects that a session holds on to,
	// unless it is one alone.
	mostRecent = 256 << 10
	// longObject is the length from which it pays to look for fields that have not changed.
	longObject = 16 << 10
)

// decode parses an object's JSON, unless the session has just done so. It waits
// for the memory that this takes.
func (d *decoder) decode(ctx context.Context, ref plugin.Ref, text []byte) (snapshot, error) {
	id, share := idOf(ref), limit.ShareOf(ctx)
	d.mu.Lock()
	known := d.recent[id]
	d.mu.Unlock()
	if known.object != nil && bytes.Equal(known.json, text) {
		return known.snapshot, nil
	}
	a := abridge(text)
	object, err := parseChanges(ctx, a, known)
	if err != nil {
		return snapshot{}, err
	}
	if a.problem != nil && ownership.IDOf(ref) != d.owner {
		d.log.Warn("Part of an object is omitted from what tasks see", "object", ref.String(), "problem", a.problem.Error())
	}
	object = d.withOrigins(ref.Kind, object)
	found := snapshot{text, object}
	d.remember(share, id, decoded{found, a.text, a.cost + len(text)}, a)
	return found, nil
}

// Decode reads an object that has come another way than by the session's requests,
// as Get would. Abridged tells whether it is whole.
func (s *Session) Decode(ctx context.Context, ref plugin.Ref, text []byte) (*value.Map, error) {
	found, err := s.decoder.decodeReply(ctx, ref, text)
	return found.object, err
}

// Encode returns the JSON of an object, with all that Decode has omitted from it.
func (s *Session) Encode(ref plugin.Ref, object *value.Map) ([]byte, error) {
	return s.decoder.encode(ref, object)
}

// decodeReply is decode for JSON that only this run holds, and would hold while it waits.
func (d *decoder) decodeReply(ctx context.Context, ref plugin.Ref, text []byte) (snapshot, error) {
	share := limit.ShareOf(ctx)
	if err := share.Add(ctx, len(text)); err != nil {
		return snapshot{}, err
	}
	defer share.Drop(len(text))
	return d.decode(ctx, ref, text)
}

// parseChanges shares with an object's earlier state the top-level fields that
// have not changed, so that writing the status of a large resource costs little.
func parseChanges(ctx context.Context, a abridgement, earlier decoded) (*value.Map, error) {
	var same []string
	if earlier.object != nil && len(a.text) >= longObject {
		a.text = rawjson.ReplaceFields(a.text, func(name string, field []byte) []byte {
			isLong := len(field) >= longObject/4 && !strings.Contains(name, `\`)
			if !isLong || !bytes.Equal(field, rawjson.Dig(earlier.parsed, name)) {
				return field
			}
			same = append(same, name)
			return []byte("null")
		})
		a.cost = rawjson.Measure(a.text).Bytes
	}
	// The rest of the room is for the parser, and then for the copies that its reader makes.
	share := limit.ShareOf(ctx)
	if err := share.Reserve(ctx, 4*a.cost+len(a.text)); err != nil {
		return nil, err
	}
	if err := share.Take(ctx, a.cost); err != nil {
		return nil, err
	}
	object, err := parseObject(a.text)
	if err != nil || same == nil {
		return object, err
	}
	object = object.Clone()
	for _, name := range same {
		object.Set(name, earlier.object.Dig(name))
	}
	return deep.Freeze(object), nil
}

func (d *decoder) remember(share *limit.Share, id objectID, latest decoded, a abridgement) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.size += latest.cost - d.recent[id].cost
	if d.recent == nil || d.size > mostRecent {
		d.recent, d.size = map[objectID]decoded{}, latest.cost
	}
	d.recent[id] = latest
	excess := max(d.size-mostRecent, 0)
	share.Pin(excess - d.pinned)
	d.pinned = excess

	if delete(d.problems, id); a.problem == nil {
		return
	}
	if d.problems == nil {
		d.problems, d.omitted = map[objectID]error{}, map[string][]byte{}
	}
	d.problems[id] = a.problem
	for key, part := range a.omitted {
		share.Pin(len(part) - len(d.omitted[key]))
		d.omitted[key] = part
	}
}

// Abridged says why a part of an object was omitted when the session last read
// it. It returns nil if none was.
func (s *Session) Abridged(ref plugin.Ref) error {
	s.decoder.mu.Lock()
	defer s.decoder.mu.Unlock()
	return s.decoder.problems[idOf(ref)]
}

func parseObject(text []byte) (*value.Map, error) {
	parsed, err := codec.ParseUnsafeJSON(text)
	if err != nil {
		return nil, fmt.Errorf("the API server's answer cannot be read: %w", err)
	}
	object, ok := parsed.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("the API server answered with a %s, not an object", value.TypeName(parsed))
	}
	return object, nil
}

// encode returns the JSON of a request's body, with all that the session has omitted from it.
func (d *decoder) encode(ref plugin.Ref, body value.Value) ([]byte, error) {
	text, err := codec.AppendJSON(make([]byte, 0, 1024), body)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be written as JSON: %w", ref, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return restore(text, d.omitted), nil
}
