package playbook

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

const (
	// cacheBytes bounds the text behind each cache's entries. Runs can name files
	// without end, such as a temporary one each.
	cacheBytes = 16 << 20
	// entryBytes is the least that an entry counts for.
	entryBytes = 4 << 10
	// settleTime is the coarsest clock of a common file system. A file younger
	// than this could change again and keep its time, so it is not cached yet.
	settleTime = 2 * time.Second
)

// A cache keeps what was made from files for as long as they stay as they were.
// The zero value is ready.
type cache[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]*cacheEntry[V]
	bytes   int
}

type cacheEntry[V any] struct {
	value V
	trail trail
}

// get returns the value under key, calling build if there is none or it is stale.
// build must reach the file system through its trail.
func (c *cache[K, V]) get(key K, build func(*trail) (V, error)) (V, error) {
	c.mu.RLock()
	entry := c.entries[key]
	c.mu.RUnlock()
	if entry != nil && entry.trail.unchanged() {
		return entry.value, nil
	}
	entry = &cacheEntry[V]{trail: trail{bytes: entryBytes}}
	var err error
	entry.value, err = build(&entry.trail)
	if err == nil && !entry.trail.unsettled && entry.trail.bytes <= cacheBytes/4 {
		c.put(key, entry)
	}
	return entry.value, err
}

func (c *cache[K, V]) put(key K, entry *cacheEntry[V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]*cacheEntry[V]{}
	}
	c.evict(key)
	c.bytes += entry.trail.bytes
	for victim := range c.entries { // in random order
		if c.bytes <= cacheBytes {
			break
		}
		c.evict(victim)
	}
	c.entries[key] = entry
}

func (c *cache[K, V]) evict(key K) {
	if entry, ok := c.entries[key]; ok {
		c.bytes -= entry.trail.bytes
		delete(c.entries, key)
	}
}

// A trail records the files and folders that a value was made from.
type trail struct {
	stamps    []stamp
	bytes     int
	unsettled bool
}

// A stamp is the state of a path. info is nil if nothing was there.
type stamp struct {
	path string
	info fs.FileInfo
}

// stat describes path, or returns nil. A folder's stamp covers the names in it.
func (t *trail) stat(path string) fs.FileInfo {
	for _, s := range t.stamps {
		if s.path == path {
			return s.info
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		info = nil
	} else if time.Since(info.ModTime()).Abs() < settleTime || !info.IsDir() && !info.Mode().IsRegular() {
		t.unsettled = true
	}
	t.stamps = append(t.stamps, stamp{path, info})
	return info
}

func (t *trail) isDir(path string) bool {
	info := t.stat(path)
	return info != nil && info.IsDir()
}

func (t *trail) unchanged() bool {
	for _, s := range t.stamps {
		now, err := os.Stat(s.path)
		if (err != nil) != (s.info == nil) {
			return false
		}
		if err == nil && (now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime()) || !os.SameFile(now, s.info)) {
			return false
		}
	}
	return true
}
