package kubernetes

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func configNameFilter() *plugin.Filter {
	return &plugin.Filter{
		Name:    "kubernetes.core.k8s_config_resource_name",
		Aliases: []string{"community.kubernetes.k8s_config_resource_name"},
		Doc:     "Gives the name that append_hash gives a ConfigMap or a Secret.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			definition, _ := input.(*value.Map)
			if !isHashable(definition) || definition.String("metadata", "name") == "" {
				return nil, errors.New("want a ConfigMap or a Secret that has a metadata.name")
			}
			hashed, err := withHashedName(definition)
			return hashed.Dig("metadata", "name"), err
		},
	}
}

func isHashable(definition *value.Map) bool {
	kind := definition.String("kind")
	return kind == "ConfigMap" || kind == "Secret"
}

// wordless keeps a hash from spelling a word, as kubectl's does.
var wordless = strings.NewReplacer("0", "g", "1", "h", "3", "k", "a", "m", "e", "t")

// withHashedName adds a hash of the contents to the name, or else to generateName.
func withHashedName(definition *value.Map) (*value.Map, error) {
	field := "name"
	if !definition.Bool("metadata", field) {
		field = "generateName"
	}
	name := definition.Dig("metadata", field)
	if !value.Truth(name) {
		return definition, nil
	}
	hashed := []string{"data", "kind", field}
	if definition.String("kind") == "Secret" {
		hashed = append(hashed, "type")
	}
	contents := definition.With(name, field)
	for i, key := range hashed {
		v, given := contents.Get(key)
		if !given {
			v = ""
		}
		text, err := codec.DumpJSON(withTextKeys(v), compactJSON)
		if err != nil {
			return nil, err
		}
		hashed[i] = fmt.Sprintf("%q:%s", key, text)
	}
	sum := sha256.Sum256([]byte("{" + strings.Join(hashed, ",") + "}"))
	return definition.With(value.Str(name)+"-"+wordless.Replace(hex.EncodeToString(sum[:5])), "metadata", field), nil
}
