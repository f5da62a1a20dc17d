package templar

import (
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/authorship"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// NoteWrite implements plugin.Scope.
func (s *Scope) NoteWrite(path string, content value.Value) {
	s.engine.options.Authors.NoteWrite(path, content)
}

// Attribute implements hosting.Scope.
func (s *Scope) Attribute(path, text string) value.Value {
	return s.engine.attribute(s.engine.options.Authors.Of(path, text), text)
}

func (e *Engine) attribute(content authorship.Content, text string) value.Value {
	attributed := content.Attribute(text)
	if e.options.IsVault != nil && e.options.IsVault(text) {
		return taint.MarkOrigin(attributed, trait.Secret)
	}
	return attributed
}

// sourceOf is Attribute for a file that is about to be evaluated.
func (s *Scope) sourceOf(path, text string) value.Value {
	content := s.engine.options.Authors.Of(path, text)
	s.warnOfTags(content, path, text)
	return s.engine.attribute(content, text)
}

func (s *Scope) warnOfTags(content authorship.Content, path, text string) {
	if warning := content.Warning(path, text); warning != "" {
		s.host.Log().Warn(warning)
	}
}

// LoadVars implements plugin.Scope.
func (s *Scope) LoadVars(path string) (*value.Map, error) {
	vars, err := s.Files.LoadVars(path)
	if deep.TraitsOf(vars)&trait.HasData != 0 {
		text, _ := s.ReadFile(path) // it has just been read
		s.warnOfTags(s.engine.options.Authors.Of(path, string(text)), path, string(text))
	}
	return vars, err
}
