// Package openapi reads what a custom resource's schema says of its fields: their
// types, which hold passwords, and which the API server drops. It is the one walk over a
// schema, for the operator and the commands alike. Admitting a resource is package model's job.
package openapi

import (
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Schema is that of a resource or of a field, as a CRD writes it. A nil *Schema
// stands for one that is not known: it has no passwords and drops nothing.
type Schema value.Map

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

var anything = (*Schema)(value.MapOf(keepsUnknown, true))

func (s *Schema) raw() *value.Map { return (*value.Map)(s) }

// Type is empty if it is not known.
func (s *Schema) Type() string { return s.raw().String("type") }

// TypeOf names the type of v as a schema does. It is empty for null.
func TypeOf(v value.Value) string {
	switch v.(type) {
	case *value.Map:
		return "object"
	case *value.List:
		return "array"
	case bool:
		return "boolean"
	case int:
		return "integer"
	case float64:
		return "number"
	case string:
		return "string"
	}
	return ""
}

// Names lists the fields that a mapping declares, in order.
func (s *Schema) Names() (names []string) {
	for key := range s.raw().Map("properties").All() {
		names = append(names, value.Str(key))
	}
	return names
}

// Field returns the schema of a mapping's entry, or nil.
func (s *Schema) Field(name string) *Schema {
	if field := s.raw().Map("properties", name); field != nil {
		return (*Schema)(field)
	}
	return s.Others()
}

// Others returns the schema of the entries whose keys are the user's, or nil.
func (s *Schema) Others() *Schema {
	others := s.raw().Dig("additionalProperties")
	if others == true {
		return anything
	}
	m, _ := others.(*value.Map)
	return (*Schema)(m)
}

// Items returns the schema of a list's items, or nil.
func (s *Schema) Items() *Schema { return (*Schema)(s.raw().Map("items")) }

// Element returns the schema of what s holds, however many lists are around that.
func (s *Schema) Element() *Schema {
	for s.Items() != nil {
		s = s.Items()
	}
	return s
}

// Drops reports whether the API server drops a mapping's entry.
func (s *Schema) Drops(name string) bool {
	return s != nil && s.Field(name) == nil && !s.raw().Bool(keepsUnknown)
}

// Prune returns v without the fields that the API server would drop.
func (s *Schema) Prune(v value.Value) value.Value {
	if s == nil {
		return v
	}
	switch v := v.(type) {
	case *value.List:
		return mapItems(v, s.Items().Prune)
	case *value.Map:
		kept := value.NewMap(v.Len())
		for key, item := range v.All() {
			if name := value.Str(key); !s.Drops(name) {
				kept.Set(key, s.Field(name).Prune(item))
			}
		}
		return kept
	}
	return v
}

// ReplacePasswords returns v with each text whose format is "password" replaced.
func (s *Schema) ReplacePasswords(v value.Value, replace func(password string) value.Value) value.Value {
	if s == nil {
		return v
	}
	switch v := v.(type) {
	case *value.List:
		return mapItems(v, func(item value.Value) value.Value { return s.Items().ReplacePasswords(item, replace) })
	case *value.Map:
		replaced := value.NewMap(v.Len())
		for key, item := range v.All() {
			replaced.Set(key, s.Field(value.Str(key)).ReplacePasswords(item, replace))
		}
		return replaced
	}
	if text, ok := value.AsString(v); ok && s.raw().String("format") == "password" {
		return replace(text)
	}
	return v
}

// Passwords lists the texts in v whose format is "password".
func (s *Schema) Passwords(v value.Value) []string {
	var passwords []string
	s.ReplacePasswords(v, func(password string) value.Value {
		passwords = append(passwords, password)
		return nil
	})
	return passwords
}

// Lean returns a copy of s with only what Prune and Passwords read, for a process to keep.
func (s *Schema) Lean() *Schema {
	if s == nil {
		return nil
	}
	lean := value.NewMap(0)
	if s.raw().String("format") == "password" {
		lean.Set("format", "password")
	}
	if s.raw().Bool(keepsUnknown) {
		lean.Set(keepsUnknown, true)
	}
	if items := s.Items(); items != nil {
		lean.Set("items", items.Lean().raw())
	}
	if others := s.Others(); others != nil {
		lean.Set("additionalProperties", others.Lean().raw())
	}
	if names := s.Names(); names != nil {
		properties := value.NewMap(len(names))
		for _, name := range names {
			properties.Set(strings.Clone(name), s.Field(name).Lean().raw()) // a name may be a slice of the whole document
		}
		lean.Set("properties", properties)
	}
	return (*Schema)(lean)
}

func mapItems(list *value.List, change func(value.Value) value.Value) *value.List {
	items := make([]value.Value, list.Len())
	for i, item := range list.Items() {
		items[i] = change(item)
	}
	return value.NewList(items...)
}
