package analysis

import (
	"regexp"
	"slices"
)

// installsConfig matches the ways in which an image comes to use the project's ansible.cfg:
// a copy to one of Ansible's own places, or an ANSIBLE_CONFIG that leads to it.
var installsConfig = regexp.MustCompile(`(?m)^[^#\n]*(` +
	`\bansible\.cfg[ \t"].*(/etc/ansible\b|/\.ansible\.cfg)|` +
	`\bANSIBLE_CONFIG\W+(value\W+)?((opt/ansible|HOME\}?)/?(\s|["']|$)|(opt/ansible/|HOME\}?/)?ansible\.cfg))`)

// InstallsConfig reports whether the Dockerfile or a manifest has the operator read the project's ansible.cfg.
func (p *Project) InstallsConfig() bool {
	return slices.ContainsFunc(p.manifestFiles(), func(file manifestFile) bool { return installsConfig.MatchString(file.text) })
}
