package plugin

import (
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// FromJSON reads a JSON document, and keeps the order of its keys.
func FromJSON(text string) (value.Value, error) { return codec.ParseJSON(text) }

// FromYAML reads one document of YAML 1.1, as Ansible does.
func FromYAML(text string) (value.Value, error) { return codec.ParseYAML(text) }

// ToJSON writes v as compact JSON. It does not mask secrets.
func ToJSON(v value.Value) ([]byte, error) { return codec.AppendJSON(nil, v) }
