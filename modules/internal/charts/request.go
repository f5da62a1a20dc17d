package charts

import (
	"cmp"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/playbook-operator/playbook-operator/modules/internal/isolate"
)

// chartJob is `helm template` for a chart on disk. As there, a template's lookup finds nothing.
var chartJob = isolate.Job[chartRequest, renderedChart]{Name: "playbook-operator: helm_template"}

type chartRequest struct {
	Path, Name, Namespace string
	// Values are merged in order. Sets, by their value_type, come on top, and find their files in Files.
	Values []valuesFile
	Sets   map[string][]string
	Files  map[string][]byte

	CRDs, Hooks, SkipSchema bool
	ShowOnly                []string
}

type valuesFile struct {
	Name string
	YAML []byte
}

type renderedChart struct {
	Manifests []manifest
	// Missing names the subcharts for lack of which nothing was rendered.
	Missing []string
}

// A manifest is one document, and the template that it came from.
type manifest struct{ Source, Text string }

func (m manifest) String() string { return "---\n# Source: " + m.Source + "\n" + m.Text + "\n" }

func (c renderedChart) String() string {
	var text strings.Builder
	for _, m := range c.Manifests {
		text.WriteString(m.String())
	}
	return cmp.Or(text.String(), "\n")
}

// eachFileOf calls read for each file that a set of the type file names.
func eachFileOf(set string, read func(name string) error) error {
	return strvals.ParseIntoFile(set, map[string]any{}, func(name []rune) (any, error) { return "", read(string(name)) })
}
