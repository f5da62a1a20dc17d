package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// playValidation returns the task that validate_argspec puts before a play's own, or nil.
func (p *playRun) playValidation(here *place) (*playbook.Task, error) {
	const keyword = "validate_argspec"
	asked := here.template(keyword, p.play.ValidateArgspec)
	name := value.Str(asked)
	if on, isFlag := binding.Boolean(asked); asked == nil || isFlag && !on {
		return nil, here.err
	} else if isFlag {
		name = here.text("name", p.play.Name)
	}
	if err := p.Host.Ansible.Require(release.NewerKeywords, keyword); err != nil {
		return nil, err
	}
	path := metaFileOf(p.play.Position.File)
	meta, err := p.loader.Vars(path)
	if err != nil {
		return nil, fmt.Errorf("%s: a playbook meta file is required: %w", keyword, err)
	}
	options := meta.Map("argument_specs", name, "options")
	if options == nil {
		return nil, fmt.Errorf("%s: no argument spec named '%s' has options in %s; give a spec's name, or name the play after one", keyword, name, filepath.Base(path))
	}
	return &playbook.Task{
		Definition: playbook.Definition{Position: p.play.Position},
		Keywords:   playbook.Keywords{Tags: p.play.Gather.Tags},
		Name:       taint.Inert("Validating arguments against arg spec " + name),
		Action:     validateArgumentSpec.Name,
		Args: deep.Freeze(taint.Inert(value.MapOf(
			"argument_spec", options,
			"validate_args_context", value.MapOf("type", "play", "name", name, "argument_spec_name", name, "path", path),
		)).(*value.Map)),
	}, nil
}

// metaFileOf returns the file beside a playbook that has its argument specs, or the usual name if there is none.
func metaFileOf(playbook string) string {
	stem := strings.TrimSuffix(playbook, filepath.Ext(playbook)) + ".meta"
	for _, extension := range []string{".yml", ".yaml", ".json", ""} {
		if _, err := os.Stat(stem + extension); err == nil {
			return stem + extension
		}
	}
	return stem + ".yml"
}
