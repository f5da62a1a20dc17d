package builtin

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func platformFacts() *value.Map {
	node, _ := os.Hostname()
	short, domain, _ := strings.Cut(node, ".")
	machine := cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64", "386": "i386"}[runtime.GOARCH], runtime.GOARCH)
	return value.MapOf(
		"ansible_system", capitalize(runtime.GOOS),
		"ansible_kernel", readTrimmed("/proc/sys/kernel/osrelease"),
		"ansible_kernel_version", readTrimmed("/proc/sys/kernel/version"),
		"ansible_machine", machine, "ansible_architecture", machine, "ansible_userspace_architecture", machine,
		"ansible_userspace_bits", strconv.Itoa(strconv.IntSize),
		"ansible_fqdn", node, "ansible_hostname", short, "ansible_nodename", node, "ansible_domain", domain,
		"ansible_fips", readTrimmed("/proc/sys/crypto/fips_enabled") == "1",
	)
}

// distributions gives Ansible's name and family for the IDs in os-release that
// are not simply capitalised.
var distributions = map[string]struct{ name, family string }{
	"rhel": {"RedHat", "RedHat"}, "centos": {"CentOS", "RedHat"}, "fedora": {"Fedora", "RedHat"},
	"rocky": {"Rocky", "RedHat"}, "almalinux": {"AlmaLinux", "RedHat"}, "ol": {"OracleLinux", "RedHat"},
	"amzn": {"Amazon", "RedHat"}, "ubuntu": {"Ubuntu", "Debian"}, "sles": {"SLES", "Suse"},
	"opensuse-leap": {"openSUSE Leap", "Suse"}, "arch": {"Archlinux", "Archlinux"},
}

func distributionFacts() *value.Map {
	release := map[string]string{}
	for line := range strings.Lines(readTrimmed("/etc/os-release")) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		release[name] = strings.Trim(text, `"'`)
	}
	id := cmp.Or(release["ID"], runtime.GOOS)
	version := cmp.Or(release["VERSION_ID"], "NA")
	if id == "debian" {
		version = cmp.Or(readTrimmed("/etc/debian_version"), version)
	}
	major, _, _ := strings.Cut(version, ".")
	return value.MapOf(
		"ansible_distribution", cmp.Or(distributions[id].name, capitalize(id)),
		"ansible_distribution_version", version,
		"ansible_distribution_major_version", major,
		"ansible_distribution_release", cmp.Or(release["VERSION_CODENAME"], "NA"),
		"ansible_os_family", cmp.Or(distributions[id].family, capitalize(id)),
	)
}

func userFacts() *value.Map {
	// A container's user often has no entry in /etc/passwd.
	account := []string{strconv.Itoa(os.Getuid()), "", "", "", "", os.Getenv("HOME"), program.Shell}
	for line := range strings.Lines(readTrimmed("/etc/passwd")) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == len(account) && fields[2] == account[0] {
			account = fields
			break
		}
	}
	return value.MapOf(
		"ansible_user_id", cmp.Or(os.Getenv("LOGNAME"), os.Getenv("USER"), account[0]),
		"ansible_user_uid", os.Getuid(), "ansible_user_gid", os.Getgid(),
		"ansible_user_gecos", account[4], "ansible_user_dir", account[5], "ansible_user_shell", account[6],
		"ansible_real_user_id", os.Getuid(), "ansible_effective_user_id", os.Geteuid(),
		"ansible_real_group_id", os.Getgid(), "ansible_effective_group_id", os.Getegid(),
	)
}

// readTrimmed returns a file's text, or "" on a machine that lacks it.
func readTrimmed(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

func capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
