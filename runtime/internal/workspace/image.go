package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
)

// ForImage returns the project as the operator will read it in its image, with the settings, the
// environment and the flags that the Dockerfile and the Deployment give it. It must be closed.
func (p *Project) ForImage(options PreviewOptions) (*Project, error) {
	deployed := model.Open(p.dir)
	arguments, err := ParseAnsibleArgs(deployed.Flag("ansible-args"))
	if err != nil {
		return nil, fmt.Errorf("the operator's --ansible-args: %w", err)
	}
	env, load := environmentOf(deployed, cmp.Or(options.Namespace, "default")), p.options
	load.Getenv = func(name string) string { return cmp.Or(p.options.Getenv(name), env[name]) }
	settings, err := playbook.LoadImageSettings(p.dir, load.Getenv, settingsOf(deployed.Image()))
	if err != nil {
		return nil, err
	}
	settings.NoVaultScripts = !slices.Contains(options.Allow, "programs")
	// What a volume supplies in the Pod is not here.
	isMounted := func(path string) bool {
		_, err := os.Stat(settings.Abs(path))
		return err != nil && filepath.IsAbs(path)
	}
	settings.VaultPasswordFiles = slices.DeleteFunc(slices.Concat(arguments.Load.VaultPasswordFiles, settings.VaultPasswordFiles), isMounted)
	arguments.ExtraVars = slices.DeleteFunc(arguments.ExtraVars, func(argument string) bool {
		path, isFile := strings.CutPrefix(argument, "@")
		return isFile && isMounted(path)
	})
	if len(load.Inventory) == 0 {
		load.Inventory = arguments.Load.Inventory
	}
	inImage := assemble(settings, load)
	inImage.Model, inImage.arguments, inImage.options.Getenv, inImage.env = deployed, arguments, p.options.Getenv, env
	return inImage, nil
}

// forPreview is ForImage for runs, which would mislead if they went without a CRD or the Deployment.
func (p *Project) forPreview(options PreviewOptions) (*Project, error) {
	inImage, err := p.ForImage(options)
	if err != nil {
		return nil, err
	}
	if faults := inImage.Model.Faults("CustomResourceDefinition", "Deployment"); len(faults) > 0 {
		inImage.Close()
		return nil, faults[0]
	}
	return inImage, nil
}

// machineVariables start the names of variables that describe the machine that a process is
// on, or say how it reaches others. The image's would mislead a program that is started here.
var machineVariables = []string{"HOME", "PATH", "TMPDIR", "LD_", "PYTHONPATH", "PYTHONHOME", "KUBECONFIG", "K8S_AUTH_", "SSL_CERT_"}

func environmentOf(deployed *model.Project, namespace string) map[string]string {
	env := deployed.Env(namespace)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasSuffix(strings.ToUpper(name), "_PROXY") || slices.ContainsFunc(machineVariables, func(variable string) bool {
			return name == variable || strings.HasSuffix(variable, "_") && strings.HasPrefix(name, variable)
		})
	})
	for flag, name := range map[string]string{"ansible-roles-path": "ANSIBLE_ROLES_PATH", "ansible-collections-path": "ANSIBLE_COLLECTIONS_PATH"} {
		if text := deployed.Flag(flag); text != "" {
			env[name] = text
		}
	}
	return env
}

// Environ returns hosting.Setup.Env for a resource in a namespace. It is empty unless p is from ForImage.
func (p *Project) Environ(namespace string) (settings []string) {
	if p.Model == nil {
		return nil
	}
	env := environmentOf(p.Model, cmp.Or(namespace, "default"))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		settings = append(settings, name+"="+env[name])
	}
	return settings
}

// lookupEnv is how a watches file reads the environment.
func (p *Project) lookupEnv(name string) (string, bool) {
	if text, found := os.LookupEnv(name); found {
		return text, true
	}
	text, found := p.env[name]
	return text, found
}

func settingsOf(image *model.Image) *playbook.Image {
	const systemConfig = "/etc/ansible/ansible.cfg"
	settings := &playbook.Image{Home: image.Env["HOME"], Locate: image.Locate, Dockerfile: image.File}
	if own, found := image.Source(filepath.Join(settings.Home, ".ansible.cfg")); found {
		settings.Config = own
		return settings
	}
	settings.Config, _ = image.Source(systemConfig)
	// The base image's file ends in this section. Blank lines put each addition at the line of its RUN.
	settings.Additions = "[defaults]\n"
	for _, added := range image.Appended[systemConfig] {
		settings.Additions += strings.Repeat("\n", max(0, added.Line-1-strings.Count(settings.Additions, "\n"))) + added.Text + "\n"
	}
	return settings
}
