package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/script"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
)

const (
	runtimeImage   = "localhost/playbook-operator-runtime:latest"
	pythonImage    = "localhost/playbook-operator-runtime:python"
	operatorBinary = "/usr/local/bin/ansible-operator"
)

// A Migration is the change to a Dockerfile that takes an operator off ansible-operator.
type Migration struct {
	// Way is "one-line", "python-image" or "runtime-image".
	Way    string `json:"way"`
	Reason string `json:"reason"`
	// Diff is a unified diff.
	Diff string `json:"diff"`
}

// basePrograms are in both of our images. In the runtime image, ansible-galaxy does nothing.
var basePrograms = strings.Fields(`ansible-galaxy base64 basename bash cat cd chgrp chmod chown cp cut date dirname echo grep head ln ls
	mkdir mv printf rm sed set sh sha256sum sleep sort tail tee touch tr true uniq wc`)

var installer = regexp.MustCompile(`^(dnf|microdnf|yum|rpm|apt|pip)`)

// oldEntrypoint matches the base images from before operator-sdk 1.0, which start the operator with other arguments.
var oldEntrypoint = regexp.MustCompile(`ansible-operator:(v0\.|v4\.[1-5](\D|$))`)

// migration returns nil unless the image is built on ansible-operator's, and still runs it.
func (c *checker) migration(report Report) *Migration {
	image := c.Model.Image()
	base := image.Base.Text
	_, copied := image.Source(operatorBinary)
	replaced := copied || slices.ContainsFunc(image.Borrowed, func(at model.Instruction) bool { return at.Text == operatorBinary })
	isUnnamed := strings.Trim(base, ":/") == "" // a --build-arg names it
	if image.Base.Line == 0 || replaced || strings.Contains(base, "playbook-operator") || !strings.Contains(base, "ansible") && !isUnnamed {
		return nil
	}
	obstacle := obstacleIn(image, report)
	switch {
	case obstacle != "" && oldEntrypoint.MatchString(base):
		return rebased(image, "python-image", pythonImage,
			"start from the python image, as the old base image's entry point does not fit; see that it will do, since "+obstacle)
	case obstacle != "":
		line := "COPY --from=" + runtimeImage + " " + operatorBinary + " /usr/local/bin/playbook-operator /usr/local/bin/"
		return &Migration{"one-line", "add one line, which keeps the base image, since " + obstacle, edited(image, image.LastLine, image.LastLine, line)}
	case len(report.Python) > 0:
		return rebased(image, "python-image", pythonImage, "start from the python image, since tasks need Python, and nothing else of the base image")
	case c.usesInstalledRoles:
		return rebased(image, "python-image", pythonImage, "start from the python image, since its ansible-galaxy installs the roles that are not in the project")
	}
	return rebased(image, "runtime-image", runtimeImage, "start from the runtime image, since nothing needs Python or the base image")
}

// obstacleIn says why our images may not do in place of the project's base image, or returns "".
func obstacleIn(image *model.Image, report Report) string {
	var foreign []string
	for _, run := range image.Runs {
		for _, words := range script.Commands(run.Text) {
			if !slices.Contains(basePrograms, words[0]) || words[0] == "sh" || words[0] == "bash" {
				foreign = append(foreign, words[0])
			}
		}
	}
	if len(foreign) > 0 {
		return "the Dockerfile runs " + foreign[max(0, slices.IndexFunc(foreign, installer.MatchString))]
	}
	if i := slices.IndexFunc(report.Python, isPythonProgram); i >= 0 {
		return "tasks start " + report.Python[i] + ", which may need the base image's Python packages"
	}
	for _, program := range report.Programs {
		if !slices.Contains(basePrograms, program) && !image.Ships(program) {
			return "tasks start " + program
		}
	}
	if report.Unread {
		return "not all of the project could be read"
	}
	return ""
}

var fromImage = regexp.MustCompile(`(?is)^(\x{feff}?\s*FROM(?:\s|\\|--\S+)+)\S+`)

func rebased(image *model.Image, way, base, reason string) *Migration {
	from := strings.Join(strings.SplitAfter(image.Text, "\n")[image.Base.Line-1:image.Base.EndLine], "")
	from = fromImage.ReplaceAllString(strings.TrimRight(from, "\r\n"), "${1}"+base)
	return &Migration{way, reason, edited(image, image.Base.Line-1, image.Base.EndLine, from)}
}

// edited returns the diff that puts a line in the place of those from start up to end, which count from 0.
func edited(image *model.Image, start, end int, line string) string {
	lines, ending := strings.SplitAfter(image.Text, "\n"), "\n"
	if strings.Contains(image.Text, "\r\n") {
		ending = "\r\n"
	}
	before := strings.Join(lines[:start], "")
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += ending
	}
	text := diff.Diff(image.File, []byte(image.Text), image.File, []byte(before+line+ending+strings.Join(lines[end:], "")))
	_, withoutCommand, _ := strings.Cut(string(text), "\n")
	return withoutCommand
}

// dockerfile warns of one that cannot be read, or that gives the operator no Python when it needs it.
func (c *checker) dockerfile(needsPython bool) {
	image := c.Model.Image()
	if image.Err != nil {
		c.add(analysis.Position{File: image.File, Line: image.ErrLine}, analysis.Warning, "image", "the Dockerfile was left out, as it cannot be read: "+image.Err.Error(), "correct it")
	}
	isRuntime := strings.Contains(image.Base.Text, "playbook-operator-runtime") && !strings.Contains(image.Base.Text, "python")
	addsPython := len(image.Borrowed) > 0 || slices.ContainsFunc(image.Runs, func(run model.Instruction) bool { return strings.Contains(run.Text, "python") })
	if needsPython && isRuntime && !addsPython {
		c.add(analysis.Position{File: image.File, Line: image.Base.Line}, analysis.Warning, "image", "the project needs Python, and this image has none", "start from "+pythonImage)
	}
}
