package python

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func interpreter() string { return cmp.Or(os.Getenv("PLAYBOOK_OPERATOR_PYTHON"), "python3") }

// wrapped has the programs that well-known modules are wrappers of, by the start of their names.
var wrapped = map[string]string{
	"kubernetes.core.helm": "helm", "community.kubernetes.helm": "helm",
	"ansible.builtin.git": "git", "ansible.builtin.subversion": "svn", "ansible.posix.synchronize": "rsync", "ansible.posix.patch": "patch",
	"community.general.git_config": "git", "community.general.java_cert": "keytool", "community.general.java_keystore": "keytool",
	"community.general.terraform": "terraform", "cloud.terraform.terraform": "terraform",
}

func programsOf(module string) []string {
	for name, program := range wrapped {
		if module == name || strings.HasPrefix(module, name+"_") {
			return []string{program}
		}
	}
	return nil
}

// offer notes that a plugin was given out, and returns its name.
func (b *bridge) offer(p found) string {
	b.offered.Store(p.name, true)
	return p.name
}

// Lack implements hosting.Visitor.
func (b *bridge) Lack() error {
	var names []string
	for name := range b.offered.Range {
		names = append(names, name.(string))
	}
	if _, err := exec.LookPath(interpreter()); err == nil || names == nil {
		return nil
	}
	slices.Sort(names)
	return fmt.Errorf("%s is not installed, so each task that uses %s will fail; build on the image's python target, or name an interpreter in PLAYBOOK_OPERATOR_PYTHON",
		interpreter(), strings.Join(names, ", "))
}
