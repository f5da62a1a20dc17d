package preview

import (
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// mask hides the secrets of all runs in text from outside.
func (p *Preview) mask(text string) string { return p.maskWith((*redact.Secrets).Mask, text) }

func (p *Preview) maskWith(mask func(*redact.Secrets, string) string, text string) string {
	p.mu.Lock()
	all := p.secrets
	p.mu.Unlock()
	for _, secrets := range all {
		text = mask(secrets, text)
	}
	return text
}

// maskField is mask for a field of an object, which has lost its origins at the API
// server. If a task made it of public text, it keeps the words that a Secret also holds.
func (p *Preview) maskField(text string) string {
	p.mu.Lock()
	origin, written := p.origins[text]
	p.mu.Unlock()
	if written && origin == trait.Public {
		return p.maskWith((*redact.Secrets).MaskUnusual, text)
	}
	return p.mask(text)
}

// noteOrigins remembers the origins of the text in a definition, less a Secret's values.
func (p *Preview) noteOrigins(definition *value.Map) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.origins == nil {
		p.origins = map[string]trait.Origin{}
	}
	if definition.String("kind") == "Secret" {
		definition = definition.Without("data").Without("stringData")
	}
	var note func(v value.Value)
	note = func(v value.Value) {
		switch v := v.(type) {
		case *value.Map:
			for _, item := range v.All() {
				note(item)
			}
		case *value.List:
			for _, item := range v.Items() {
				note(item)
			}
		case string, value.Text:
			p.origins[value.Str(v)] = max(p.origins[value.Str(v)], taint.OriginOf(v))
		}
	}
	note(definition)
}
