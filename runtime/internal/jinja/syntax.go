package jinja

import (
	"fmt"
	"maps"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Syntax holds the settings of a Jinja environment that bear on parsing.
type Syntax struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string // prefixes; empty turns them off
	Newline                    string

	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
	// Do and LoopControls turn on the extensions of those names.
	Do, LoopControls bool
}

// DefaultSyntax returns Jinja's defaults.
func DefaultSyntax() Syntax {
	return Syntax{
		BlockStart: "{%", BlockEnd: "%}",
		VariableStart: "{{", VariableEnd: "}}",
		CommentStart: "{#", CommentEnd: "#}",
		Newline: "\n",
	}
}

var textSettings = map[string]func(*Syntax) *string{
	"block_start_string":    func(s *Syntax) *string { return &s.BlockStart },
	"block_end_string":      func(s *Syntax) *string { return &s.BlockEnd },
	"variable_start_string": func(s *Syntax) *string { return &s.VariableStart },
	"variable_end_string":   func(s *Syntax) *string { return &s.VariableEnd },
	"comment_start_string":  func(s *Syntax) *string { return &s.CommentStart },
	"comment_end_string":    func(s *Syntax) *string { return &s.CommentEnd },
	"line_statement_prefix": func(s *Syntax) *string { return &s.LineStatement },
	"line_comment_prefix":   func(s *Syntax) *string { return &s.LineComment },
	"newline_sequence":      func(s *Syntax) *string { return &s.Newline },
}

// UnknownSetting is the error for a name that Jinja's environment does not have.
type UnknownSetting struct{ Name string }

func (e *UnknownSetting) Error() string {
	names := append(slices.Collect(maps.Keys(textSettings)), "trim_blocks", "lstrip_blocks", "keep_trailing_newline")
	return fmt.Sprintf("Jinja has no setting '%s'%s", e.Name, spell.Hint(e.Name, names))
}

// Set changes one setting, by the name that Jinja's Environment gives it.
func (s *Syntax) Set(name string, v value.Value) error {
	switch name {
	case "trim_blocks":
		s.TrimBlocks = value.Truth(v)
	case "lstrip_blocks":
		s.LstripBlocks = value.Truth(v)
	case "keep_trailing_newline":
		s.KeepTrailingNewline = value.Truth(v)
	case "autoescape", "optimized", "auto_reload": // none alters what a native environment yields
	default:
		field, ok := textSettings[name]
		if !ok {
			return &UnknownSetting{Name: name}
		}
		text, isText := value.AsString(v)
		optional := field(s) == &s.LineStatement || field(s) == &s.LineComment
		if !isText && v != nil || text == "" && !optional {
			return fmt.Errorf("%s must be text that is not empty", name)
		}
		*field(s) = text
	}
	return nil
}
