package preview

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// The effects that go through the cluster.
const (
	RunInPod   plugin.Effect = "run a command in a Pod"
	ReadLog    plugin.Effect = "read the log of a Pod that does not run"
	useCluster plugin.Effect = "use another cluster"
)

// An Omission is a way in which the runs fell short of real ones.
type Omission struct {
	// Message is the note that told of it.
	Message string
	// Effect is what Task was denied, if that is what happened. Question is what an Answer
	// would have had to match. It is masked, and empty under no_log or if only one for Task would do.
	Effect         plugin.Effect
	Task, Question string
}

// TakeOmissions returns those since the last call.
func (p *Preview) TakeOmissions() (omissions []Omission) {
	p.mu.Lock()
	defer p.mu.Unlock()
	omissions, p.omissions = p.omissions, nil
	return omissions
}

// Permissions lists what Options.Allow may hold.
func Permissions() []string {
	return []string{"python", "programs", "network", "files", "exec", "clusters"}
}

func permissionFor(effect plugin.Effect) string {
	switch effect {
	case hosting.CallPython:
		return "python"
	case plugin.StartProgram:
		return "programs"
	case plugin.UseNetwork:
		return "network"
	case plugin.WriteFile:
		return "files"
	case RunInPod:
		return "exec"
	case useCluster:
		return "clusters"
	}
	return ""
}

func checkPermissions(allowed []string) error {
	for _, name := range allowed {
		if !slices.Contains(Permissions(), name) {
			return fmt.Errorf("--allow takes %s, not '%s'%s", strings.Join(Permissions(), ", "), name, spell.Hint(name, Permissions()))
		}
	}
	return nil
}

// permit is hosting.Host.Gate.
func (p *Preview) permit(effect plugin.Effect, target string) error {
	permission := permissionFor(effect)
	switch {
	case slices.Contains(p.Allow, permission), effect == plugin.WriteFile && p.inScratch(target):
		return nil
	case effect == hosting.CallPython && slices.Contains(p.Allow, "programs"):
		return nil
	case effect == hosting.CallPython:
		// Without a filter's result, all that follows would be wrong.
		p.passOver("did not start Python for %s; --allow python would", target)
		return fmt.Errorf("%s is the project's own Python code; if you trust it, add --allow python", target)
	case permission == "":
		return p.withhold(effect, target, "")
	}
	return p.withhold(effect, target, "; --allow "+permission+" would")
}

// passwordFile is hosting.Host.PasswordFile. The content lasts from run to run, as a file's would.
func (p *Preview) passwordFile(path string) *string {
	if slices.Contains(p.Allow, "files") || p.inScratch(path) {
		return nil
	}
	if _, err := os.Stat(path); err != nil {
		p.note("kept the file of the password lookup in memory; --allow files would write it")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.passwords[path] == nil {
		p.passwords[path] = new(string)
	}
	return p.passwords[path]
}

// withhold says that a task is passed over, and returns the error that skips it.
func (p *Preview) withhold(effect plugin.Effect, target, cure string) error {
	current := p.inProgress()
	task := current.task
	omission, shown := Omission{Effect: effect, Task: task.Name}, ""
	if !task.NoLog {
		omission.Question, shown = p.mask(current.question), " ("+abridged(p.mask(target))+")"
	}
	if task.Position.File == "" { // as for an inventory
		p.omit(omission, "did not %s%s%s", effect, shown, cure)
	} else {
		p.omit(omission, "passed over '%s': did not %s%s%s", task.Name, effect, shown, cure)
	}
	return &hosting.Withheld{Effect: effect, Target: target}
}

func (p *Preview) passOver(format string, args ...any) { p.omit(Omission{}, format, args...) }

func (p *Preview) omit(omission Omission, format string, args ...any) {
	omission.Message = p.placed(fmt.Sprintf(format, args...))
	if !p.Test { // a test fails on it
		p.note(format, args...)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.omissions, omission) {
		p.omissions = append(p.omissions, omission)
	}
}

// abridged fits a script on one line.
func abridged(text string) string {
	const longest = 100
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}

// inScratch follows links, since a task may have made one that leads out.
func (p *Preview) inScratch(path string) bool {
	root, err := filepath.EvalSymlinks(p.scratch)
	if err != nil || !filepath.IsAbs(path) {
		return false
	}
	for {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil {
			return resolved == root || strings.HasPrefix(resolved, root+string(filepath.Separator))
		}
		// What is missing is judged by its folder, unless it is a link to nothing.
		folder, name := filepath.Split(strings.TrimSuffix(path, string(filepath.Separator)))
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || name == ".." {
			return false
		}
		path = folder
	}
}

// noCluster names a port on which nothing can listen. An empty kubeconfig would
// send kubectl to its default address.
const noCluster = `apiVersion: v1
kind: Config
current-context: preview
contexts: [{name: preview, context: {cluster: preview, user: preview}}]
clusters: [{name: preview, cluster: {server: "https://127.0.0.1:0"}}]
users: [{name: preview, user: {token: none}}]
`

func (p *Preview) programKubeconfig() string { return filepath.Join(p.scratch, "kubeconfig") }

// programEnv keeps kubectl and helm away from the author's cluster.
func (p *Preview) programEnv() ([]string, error) {
	path := p.programKubeconfig()
	return []string{"KUBECONFIG=" + path, "K8S_AUTH_KUBECONFIG=" + path, "TMPDIR=" + p.scratch}, os.WriteFile(path, []byte(noCluster), 0o600)
}
