package main

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A side is what one runtime made of the resource.
type side struct {
	Objects snapshot
	// Restless are the places that every run changes.
	Restless []place
	Runs     []outcome
	// From and To enclose the life of the cluster.
	From, To time.Time
}

// An outcome is how one run went.
type outcome struct {
	Recap recap
	// Failure is empty after a success.
	Failure string
	CPU     time.Duration
}

type recap struct{ OK, Changed, Skipped, Failed int }

func (s *side) last() outcome { return s.Runs[len(s.Runs)-1] }

// comparable returns the objects without what ties them to their cluster. Each UID
// becomes the name of its object, and each time within the
// cluster's life becomes its layout. Any other time is left to be compared.
func (s *side) comparable() snapshot {
	var pairs []string
	for name, object := range s.Objects {
		if uid := strings.Trim(object[uidPath], `"`); uid != "" {
			pairs = append(pairs, uid, "<uid of "+s.withoutTimes(name)+">")
		}
	}
	identities := strings.NewReplacer(pairs...)
	objects := snapshot{}
	for name, object := range s.Objects {
		leaves := fields{}
		for path, value := range object {
			if path != generationPath {
				leaves[path] = s.withoutTimes(identities.Replace(value))
			}
		}
		// Of objects whose names differ only in a time, each needs a place.
		name = s.withoutTimes(name)
		for objects[name] != nil {
			name += "'"
		}
		objects[name] = leaves
	}
	return objects
}

var (
	digit = regexp.MustCompile(`\d`)
	// Parsing takes fractions of a second unasked.
	timeLayouts = []string{"2006-01-02T15:04:05", time.DateTime, "2006-01-02-15:04:05", "2006-01-02-150405", "20060102T150405", "20060102150405", time.UnixDate}
	timeLike    = regexp.MustCompile(`\d{4}-?\d\d-?\d\d[T -]?\d\d:?\d\d:?\d\d(\.\d+)?|\w{3} \w{3} [ \d]\d [\d:]{8} UTC \d{4}|\b\d{10}\b`)
)

func (s *side) withoutTimes(text string) string {
	within := func(t time.Time) bool { return !t.Before(s.From.Truncate(time.Second)) && !t.After(s.To) }
	return timeLike.ReplaceAllStringFunc(text, func(match string) string {
		if seconds, err := strconv.ParseInt(match, 10, 64); err == nil && within(time.Unix(seconds, 0)) {
			return "<time in seconds>"
		}
		for _, layout := range timeLayouts {
			if t, err := time.Parse(layout, match); err == nil && within(t) {
				_, fraction, _ := strings.Cut(match, ".")
				return strings.TrimSuffix("<time "+layout+"."+digit.ReplaceAllString(fraction, "0"), ".") + ">"
			}
		}
		return match
	})
}
