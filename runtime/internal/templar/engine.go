// Package templar is Ansible's templating on top of package jinja.
//
// Variables may hold templates, which are evaluated anew at each use (scope.go).
// What a template yields is read back as a list, a dict or a boolean when it
// looks like one (typing.go). That is classic templating. A run that follows
// ansible-core 2.20 has lazy.go, settle.go and strict.go in their place.
//
// Only what the author wrote is ever evaluated. A template that reads unsafe
// text has a wholly unsafe result (render.go). Data taints only its own
// characters, and is cut out of a source before that is parsed.
package templar

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/authorship"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Omit is the value of the omit variable. Its end is random, so that no
// resource can spell it.
var Omit = "__omit_place_holder__" + strings.ToLower(rand.Text())

// IsOmit reports whether v is Omit, which a template may have tainted.
func IsOmit(v value.Value) bool {
	s, _ := value.AsString(v)
	return s == Omit
}

// Options are the settings of a project that bear on templating.
type Options struct {
	// Native is jinja2_native.
	Native bool
	// Extensions is jinja2_extensions.
	Extensions []string
	// ManagedText is ansible_managed. Empty means Ansible's default.
	ManagedText string
	// Authors tells whose text a file holds. Without it, all is the author's.
	Authors *authorship.Files
	// IsVault, if set, reports whether text is what a vault was found to hold.
	IsVault func(text string) bool
}

// An Engine holds a project's parsed templates. It is safe for concurrent use.
type Engine struct {
	registry *plugin.Registry
	options  Options
	syntax   jinja.Syntax
	strings  cache[stringKey, *compiled]
	files    cache[fileKey, *cachedFile]
}

// New returns an Engine whose templates use the plugins in registry.
func New(registry *plugin.Registry, options Options) *Engine {
	enabled := func(names ...string) bool {
		return slices.ContainsFunc(options.Extensions, func(extension string) bool {
			return slices.Contains(names, strings.TrimSpace(extension))
		})
	}
	syntax := jinja.DefaultSyntax()
	syntax.TrimBlocks = true
	syntax.Do = enabled("jinja2.ext.do", "jinja2.ext.ExprStmtExtension")
	syntax.LoopControls = enabled("jinja2.ext.loopcontrols", "jinja2.ext.LoopControlExtension")
	return &Engine{registry: registry, options: options, syntax: syntax}
}

// A cache starts afresh when it is full, which only sources that are computed
// at run time can bring about.
type cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
	weight  int
}

const (
	cacheCapacity = 16 << 20 // bytes of source
	entryWeight   = 256      // what any entry counts for, beside its source
)

func (c *cache[K, V]) get(key K) V {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[key]
}

func (c *cache[K, V]) put(key K, v V, sourceBytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.weight > cacheCapacity {
		c.entries, c.weight = map[K]V{}, 0
	}
	c.entries[key] = v
	c.weight += entryWeight + sourceBytes
}
