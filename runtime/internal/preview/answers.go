package preview

import (
	"errors"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// CallModule is the Effect of an Answer that takes the place of a task's module.
const CallModule plugin.Effect = "call a module"

// An Answer is what a task gets in place of an effect.
type Answer struct {
	// Effect is StartProgram, UseNetwork, RunInPod, ReadLog or CallModule.
	Effect plugin.Effect
	// Target matches a command line, a method and a URL, a Pod's name or a task's.
	Target *regexp.Regexp
	// Output is a program's. Of a response, Code is the status and Stdout the body.
	hosting.Output
	Header http.Header
	// Result is a task's.
	Result *value.Map
	// Used says that a task has had the answer.
	Used bool
}

// answerTo returns nil if there is no answer.
func (p *Preview) answerTo(effect plugin.Effect, target string) *Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, answer := range slices.Backward(p.Answers) {
		if answer.Effect == effect && answer.Target.MatchString(target) {
			answer.Used = true
			return answer
		}
	}
	if effect != CallModule {
		p.current.question = target
	}
	return nil
}

// ask sets what the task in progress lacks an answer to.
func (p *Preview) ask(question string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current.question = question
}

// commandLine is a command as its author wrote it, without quotes or the shell around it.
func commandLine(argv []string) string {
	if len(argv) == 3 && argv[1] == "-c" && strings.HasSuffix(path.Base(argv[0]), "sh") {
		return strings.TrimSpace(argv[2])
	}
	return strings.Join(argv, " ")
}

func (a *Answer) stream(command hosting.Exec) (err error) {
	if command.Stdin != nil {
		_, err = io.Copy(io.Discard, command.Stdin)
	}
	write := func(to io.Writer, text string) (err error) {
		if to != nil {
			_, err = io.WriteString(to, text)
		}
		return err
	}
	return errors.Join(err, write(command.Stdout, a.Stdout), write(command.Stderr, a.Stderr))
}

// answers implements hosting.Answers.
type answers struct{ preview *Preview }

func (a answers) Task() *value.Map {
	if answer := a.preview.answerTo(CallModule, a.preview.inProgress().task.Name); answer != nil {
		return deep.Freeze(answer.Result).Clone()
	}
	return nil
}

func (a answers) Program(argv []string) *hosting.Output {
	if answer := a.preview.answerTo(plugin.StartProgram, commandLine(argv)); answer != nil {
		return &answer.Output
	}
	return nil
}

func (a answers) Request(request *http.Request) *http.Response {
	answer := a.preview.answerTo(plugin.UseNetwork, request.Method+" "+request.URL.Redacted())
	if answer == nil {
		return nil
	}
	header := answer.Header.Clone()
	header.Set("Content-Length", strconv.Itoa(len(answer.Stdout)))
	return &http.Response{
		StatusCode: answer.Code, Status: strconv.Itoa(answer.Code) + " " + http.StatusText(answer.Code), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(strings.NewReader(answer.Stdout)), ContentLength: int64(len(answer.Stdout)), Request: request,
	}
}
