// Package inventory is the stored part of pruning: where a resource may have made
// children. The children themselves are found there by their signature, so the
// inventory does not grow with their number.
package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Annotation holds an Inventory's text.
const Annotation = "playbook-operator/inventory"

const (
	formatVersion = 1
	// Past mostNamespaces, a kind is looked for in the whole cluster.
	mostNamespaces = 32
	mostKinds      = 100
)

// A Place is a kind in a namespace. An empty Namespace stands for all, and for none.
type Place struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
}

// PlaceOf returns the place of an object.
func PlaceOf(ref plugin.Ref) Place {
	place := Place{APIVersion: ref.Kind.APIVersion(), Kind: ref.Kind.Kind}
	if ref.Kind.Namespaced {
		place.Namespace = ref.Namespace
	}
	return place
}

func (p Place) sameKind(other Place) bool {
	return p.APIVersion == other.APIVersion && p.Kind == other.Kind
}

func (p Place) covers(other Place) bool {
	return p.sameKind(other) && (p.Namespace == "" || p.Namespace == other.Namespace)
}

// An Inventory is a sorted set of places. It is a value: With returns another.
type Inventory []Place

// Covers reports whether the inventory has a place.
func (i Inventory) Covers(place Place) bool {
	return slices.ContainsFunc(i, func(known Place) bool { return known.covers(place) })
}

// With returns an inventory that also covers places.
func (i Inventory) With(places ...Place) Inventory {
	for _, place := range places {
		if i.Covers(place) {
			continue
		}
		if i.count(place.sameKind) == mostNamespaces {
			place.Namespace = ""
		}
		i = append(slices.DeleteFunc(slices.Clone(i), place.covers), place)
		slices.SortFunc(i, func(a, b Place) int {
			return cmp.Or(cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace))
		})
	}
	return i
}

func (i Inventory) count(matches func(Place) bool) (n int) {
	for _, place := range i {
		if matches(place) {
			n++
		}
	}
	return n
}

type format struct {
	Version int     `json:"version"`
	Places  []Place `json:"places"`
}

// Text returns the inventory as it is stored. The error says that it has too many kinds.
func (i Inventory) Text() (string, error) {
	if kinds := len(slices.CompactFunc(slices.Clone(i), Place.sameKind)); kinds > mostKinds {
		return "", fmt.Errorf("the resource has children of more than %d kinds, which is more than prune keeps track of; turn prune off", mostKinds)
	}
	text, err := json.Marshal(format{formatVersion, append(Inventory{}, i...)})
	return string(text), err
}

// Parse reads what Text returned. An empty text is an empty inventory.
func Parse(text string) (Inventory, error) {
	if text == "" {
		return nil, nil
	}
	var stored format
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, fmt.Errorf("%s is not an inventory: %w", Annotation, err)
	}
	if stored.Version != formatVersion {
		return nil, fmt.Errorf("%s has format %d, and this operator reads %d", Annotation, stored.Version, formatVersion)
	}
	if len(stored.Places) > mostKinds*mostNamespaces {
		return nil, fmt.Errorf("%s has more places than an inventory can", Annotation)
	}
	return Inventory{}.With(stored.Places...), nil
}
