// Package crd reads what a custom resource's schema says about its fields:
// which hold passwords, and which the API server prunes.
package crd

import (
	"encoding/json"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Schema is the part of an OpenAPI schema that matters here. A nil *Schema
// stands for one that is not known: it has no passwords and prunes nothing.
type Schema struct {
	Format     string             `json:"format"`
	Properties map[string]*Schema `json:"properties"`
	Items      *Schema            `json:"items"`
	Others     otherFields        `json:"additionalProperties"`
	KeepsAll   bool               `json:"x-kubernetes-preserve-unknown-fields"`
}

// otherFields is additionalProperties, which is a schema or a boolean.
type otherFields struct{ *Schema }

func (o *otherFields) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "true":
		o.Schema = &Schema{KeepsAll: true}
		return nil
	case "false":
		return nil
	}
	return json.Unmarshal(text, &o.Schema)
}

// Field returns the schema of a mapping's entry, or nil.
func (s *Schema) Field(name string) *Schema {
	if s == nil {
		return nil
	}
	if field := s.Properties[name]; field != nil {
		return field
	}
	return s.Others.Schema
}

// Prune returns v without the fields that the API server would drop.
func (s *Schema) Prune(v value.Value) value.Value {
	if s == nil {
		return v
	}
	switch v := v.(type) {
	case *value.List:
		return mapItems(v, s.Items.Prune)
	case *value.Map:
		kept := value.NewMap(v.Len())
		for key, item := range v.All() {
			if field := s.Field(value.Str(key)); field != nil || s.KeepsAll {
				kept.Set(key, field.Prune(item))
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
		return mapItems(v, func(item value.Value) value.Value { return s.Items.ReplacePasswords(item, replace) })
	case *value.Map:
		replaced := value.NewMap(v.Len())
		for key, item := range v.All() {
			replaced.Set(key, s.Field(value.Str(key)).ReplacePasswords(item, replace))
		}
		return replaced
	}
	if text, ok := value.AsString(v); ok && s.Format == "password" {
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

func mapItems(list *value.List, change func(value.Value) value.Value) *value.List {
	items := make([]value.Value, list.Len())
	for i, item := range list.Items() {
		items[i] = change(item)
	}
	return value.NewList(items...)
}
