package python

import (
	"errors"
	"io/fs"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A conversation is one call of a plugin, which may ask about its scope before it returns.
type conversation struct {
	scope plugin.Scope
	// told is all that Python has been given. Taint does not cross, so whatever
	// comes back is taken to be computed from it.
	told []value.Value
}

func (c *conversation) request(p found, files, collectionRoots []string, args []value.Value, keywords *value.Map) (*value.Map, error) {
	var environment []string
	if programEnv := hosting.Of(c.scope).ProgramEnv; p.kind == lookupKind && programEnv != nil {
		var err error
		if environment, err = programEnv(); err != nil {
			return nil, err
		}
	}
	workDir := hosting.Of(c.scope).WorkDir
	if p.kind == lookupKind {
		if err := hosting.Of(c.scope).MakeWorkDir(workDir); err != nil {
			return nil, err
		}
	}
	arguments, err := encode(value.NewList(value.NewList(args...), keywords.Clone()))
	return value.MapOf(
		"plugin", value.MapOf("kind", p.kind.name, "name", p.name, "files", value.Strings(files), "collections", value.Strings(collectionRoots)),
		"search_path", value.Strings(c.scope.SearchPath()), "environment", value.Strings(environment), "arguments", arguments,
		"work_dir", workDir,
	), err
}

// answer replies to one of the plugin's questions.
func (c *conversation) answer(question string, about value.Value) (reply value.Value, err error) {
	switch question {
	case "variable":
		reply, err = c.scope.Variable(value.Str(about))
	case "names":
		reply = taint.MarkData(value.Strings(hosting.ScopeOf(c.scope).VariableNames())) // a resource names some
	case "template":
		reply, err = c.scope.Template(taint.Derive(about, c.told...))
	case "find":
		pair, _ := about.(*value.Map)
		if reply, err = c.scope.FindFile(pair.String("subfolder"), pair.String("name")); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	default:
		err = errors.New("the worker asked an unknown question")
	}
	c.told = append(c.told, reply)
	return reply, err
}
