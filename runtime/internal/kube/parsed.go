package kube

import (
	"bytes"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// parsedObjects keeps the frozen values of the objects that were read last, since
// a resource's next run mostly reads the same again. The zero value is ready.
type parsedObjects struct {
	mu sync.Mutex
	// older is dropped whole when newer is full, and what is used in between moves up.
	newer, older map[objectID]parsed
	size         int
}

// A parsed is an object that is whole, with the memory that its value takes.
type parsed struct {
	json   []byte
	object *value.Map
	cost   int
}

const generationSize, largestParsed = 512 << 10, 64 << 10

// get returns the value of exactly this JSON, if it is kept.
func (p *parsedObjects) get(id objectID, text []byte) (_ parsed, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known, ok := p.newer[id]; ok {
		return known, bytes.Equal(known.json, text)
	}
	known, ok := p.older[id]
	if found = ok && bytes.Equal(known.json, text); found {
		p.add(id, known)
	}
	return known, found
}

func (p *parsedObjects) put(id objectID, latest parsed) {
	if latest.size() <= largestParsed {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.add(id, latest)
	}
}

func (p *parsedObjects) add(id objectID, latest parsed) {
	if p.size += latest.size() - p.newer[id].size(); p.newer == nil || p.size > generationSize {
		p.newer, p.older, p.size = make(map[objectID]parsed, len(p.newer)), p.newer, latest.size()
	}
	p.newer[id] = latest
}

func (p parsed) size() int { return p.cost + len(p.json) }
