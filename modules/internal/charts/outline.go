//go:build !slim

package charts

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var hookAnnotation = regexp.MustCompile(`(?m)^\s+["']?helm\.sh/hook["']?\s*:`)

// outlineChart runs no template. It takes every branch and every subchart, since a
// resource's values may choose any, and so `rbac` grants what all of them need.
func outlineChart(location string, mayBe func(arg string, want value.Value) bool) (string, error) {
	loaded, err := loader.Load(location)
	if err != nil {
		return "", err
	}
	o := outline{trees: map[string]*parse.Tree{}}
	if err := o.parse(loaded); err != nil {
		return "", err
	}
	var documents []string
	if mayBe("include_crds", true) {
		for _, crd := range loaded.CRDObjects() {
			documents = append(documents, string(crd.File.Data))
		}
	}
	for _, name := range o.manifests {
		var text strings.Builder
		o.include(&text, name)
		for document := range strings.SplitSeq(text.String(), "\n---") {
			if strings.TrimSpace(document) != "" && (mayBe("disable_hook", false) || !hookAnnotation.MatchString(document)) {
				documents = append(documents, document)
			}
		}
	}
	if missing := missingSubcharts(loaded); missing != nil {
		documents = append(documents, unknown)
		if mayBe("dependency_update", false) {
			err = fmt.Errorf("the chart lacks its subchart %s, so that was not checked; run 'helm dependency build' before the image is built", strings.Join(missing, ", "))
		}
	}
	return strings.Join(documents, "\n---\n"), err
}

// helmForSubcharts is for dependency_update, which has work to do only if a subchart is missing.
func helmForSubcharts(location string) string {
	if loaded, err := loader.Load(location); err == nil && missingSubcharts(loaded) != nil {
		return "helm"
	}
	return ""
}

type outline struct {
	// trees are the files and what they define, and manifests the files that are printed.
	trees     map[string]*parse.Tree
	manifests []string
	// within names the templates that are being written.
	within []string
}

// parse reads the subcharts first, so that a parent's definitions take the place of theirs.
func (o *outline) parse(c *chart.Chart) error {
	for _, sub := range c.Dependencies() {
		if err := o.parse(sub); err != nil {
			return err
		}
	}
	for _, file := range c.Templates {
		name, defined := path.Join(c.ChartFullPath(), file.Name), map[string]*parse.Tree{}
		tree := parse.New(name)
		tree.Mode = parse.SkipFuncCheck
		if _, err := tree.Parse(string(file.Data), "", "", defined); err != nil {
			return err
		}
		for name, tree := range defined {
			o.trees[name] = tree
		}
		isPartial := strings.HasPrefix(path.Base(name), "_") || c.Metadata.Type == "library"
		if !isPartial && !strings.HasSuffix(name, "NOTES.txt") {
			o.manifests = append(o.manifests, name)
		}
	}
	return nil
}

func (o *outline) include(text *strings.Builder, name string) {
	const longest = 1 << 20
	if o.trees[name] == nil || slices.Contains(o.within, name) || text.Len() > longest {
		text.WriteString(unknown)
		return
	}
	o.within = append(o.within, name)
	o.write(text, o.trees[name].Root)
	o.within = o.within[:len(o.within)-1]
}

func (o *outline) write(text *strings.Builder, list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			text.Write(node.Text)
		case *parse.IfNode:
			o.branches(text, &node.BranchNode)
		case *parse.WithNode:
			o.branches(text, &node.BranchNode)
		case *parse.RangeNode:
			o.branches(text, &node.BranchNode)
		case *parse.TemplateNode:
			o.include(text, node.Name)
		case *parse.ActionNode:
			o.action(text, node.Pipe)
		}
	}
}

// branches writes both arms: one after the other if they are lines, and else as a value that is not known.
func (o *outline) branches(text *strings.Builder, node *parse.BranchNode) {
	var arms strings.Builder
	o.write(&arms, node.List)
	o.write(&arms, node.ElseList)
	if strings.Contains(arms.String(), "\n") {
		text.WriteString(arms.String())
	} else if strings.TrimSpace(arms.String()) != "" {
		text.WriteString(unknown)
	}
}

func (o *outline) action(text *strings.Builder, pipe *parse.PipeNode) {
	function := func(command *parse.CommandNode) string { return command.Args[0].String() }
	first, last := pipe.Cmds[0], pipe.Cmds[len(pipe.Cmds)-1]
	switch {
	case len(pipe.Decl) > 0, function(last) == "fail": // these print nothing
	case function(last) == "nindent":
		text.WriteString("\n" + strings.Repeat(" ", indentOf(last)) + unknown)
	case len(pipe.Cmds) == 1 && function(first) == "include" && len(first.Args) > 1 && first.Args[1].Type() == parse.NodeString:
		o.include(text, first.Args[1].(*parse.StringNode).Text)
	default:
		text.WriteString(unknown)
	}
}

func indentOf(nindent *parse.CommandNode) int {
	const usual, deepest = 4, 64
	if len(nindent.Args) > 1 {
		if number, ok := nindent.Args[1].(*parse.NumberNode); ok {
			return int(min(number.Uint64, deepest))
		}
	}
	return usual
}
