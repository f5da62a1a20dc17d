package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/ini"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var setupModule = &plugin.Module{
	Name:    "ansible.builtin.setup",
	Aliases: []string{"ansible.builtin.gather_facts"},
	Doc:     "Gathers the basic facts: date_time, env, user, platform, distribution and local. There are no hardware or network facts.",
	Args: []plugin.Arg{
		{Name: "gather_subset", Type: plugin.List, Elements: plugin.String},
		{Name: "gather_timeout", Type: plugin.Int, Default: 10},
		{Name: "filter", Type: plugin.List, Elements: plugin.String},
		{Name: "fact_path", Type: plugin.Path, Default: "/etc/ansible/facts.d"},
		{Name: "parallel", Type: plugin.Bool},
	},
	CheckMode: true,
	Run:       setup,
}

// A collector gathers one subset of the facts. Each belongs to the subset "min".
type collector struct {
	// subsets are the names that ask for it: its own, and those of some of its facts.
	subsets string
	collect func(ctx context.Context, call *plugin.Call) (*value.Map, error)
}

var collectors = []collector{
	{"platform system kernel kernel_version machine architecture machine_id python_version", once(platformFacts)},
	{"distribution distribution_version distribution_major_version distribution_release os_family", once(distributionFacts)},
	{"user user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids", once(userFacts)},
	{"env", envFacts},
	{"date_time", dateTimeFacts},
	{"local", localFacts},
}

// otherSubsets are those that Ansible knows and that have no collector here.
const otherSubsets = `all min all_ipv4_addresses all_ipv6_addresses apparmor caps chroot cmdline default_ipv4 default_ipv6 devices dns
	facter fibre_channel_wwn fips hardware interfaces is_chroot iscsi loadavg lsb mounts network nvme ohai pkg_mgr processor
	processor_cores processor_count python selinux service_mgr ssh_host_key_dsa_public ssh_host_key_ecdsa_public
	ssh_host_key_ed25519_public ssh_host_key_rsa_public ssh_host_pub_keys ssh_pub_keys system_capabilities
	system_capabilities_enforced systemd virtual virtualization_role virtualization_tech_guest virtualization_tech_host virtualization_type`

// checkSubsets refuses a name that Ansible does not know, unless it is only excluded.
func checkSubsets(subsets []string) error {
	known := strings.Fields(otherSubsets)
	for _, c := range collectors {
		known = append(known, strings.Fields(c.subsets)...)
	}
	for _, name := range subsets {
		if !strings.HasPrefix(name, "!") && !slices.Contains(known, name) {
			slices.Sort(known)
			return fmt.Errorf("Bad subset '%s' given to Ansible. gather_subset options allowed: %s", name, strings.Join(known, ", ")) //nolint:staticcheck // Ansible's words
		}
	}
	return nil
}

// once serves facts that cannot change while the process lives.
func once(gather func() *value.Map) func(context.Context, *plugin.Call) (*value.Map, error) {
	facts := sync.OnceValue(func() *value.Map { return deep.Freeze(taint.MarkUnsafe(gather()).(*value.Map)) })
	return func(context.Context, *plugin.Call) (*value.Map, error) { return facts(), nil }
}

func setup(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	subsets := call.Args.Strings("gather_subset")
	if len(subsets) == 0 {
		subsets = []string{"all"}
	} else if err := checkSubsets(subsets); err != nil {
		return nil, err
	}
	facts := value.NewMap(32)
	for _, c := range collectors {
		names := strings.Fields(c.subsets)
		asked := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(subsets, name) })
		if !asked && (slices.Contains(subsets, "!min") || slices.Contains(subsets, "!"+names[0])) {
			continue
		}
		collected, err := c.collect(ctx, call)
		if err != nil {
			return nil, err
		}
		facts.Update(collected)
	}
	facts.Set("gather_subset", value.Strings(subsets))
	facts.Set("module_setup", true)
	if patterns := call.Args.Strings("filter"); len(patterns) > 0 {
		for _, key := range facts.Keys() {
			name := value.Str(key)
			if !files.MatchAny(patterns, name) && !files.MatchAny(patterns, strings.TrimPrefix(name, "ansible_")) {
				facts.Delete(key)
			}
		}
	}
	return value.MapOf("ansible_facts", facts), nil
}

func envFacts(_ context.Context, call *plugin.Call) (*value.Map, error) {
	env, err := program.Variables(hosting.Of(call), call.Environment)
	return value.MapOf("ansible_env", env), err
}

func dateTimeFacts(_ context.Context, call *plugin.Call) (*value.Map, error) {
	now := call.Host().Now()
	epoch := strconv.FormatInt(now.Unix(), 10)
	daysSinceMonday := (int(now.Weekday()) + 6) % 7
	return value.MapOf("ansible_date_time", value.MapOf(
		"year", now.Format("2006"), "month", now.Format("01"),
		"weekday", now.Weekday().String(), "weekday_number", strconv.Itoa(int(now.Weekday())),
		"weeknumber", fmt.Sprintf("%02d", (now.YearDay()+6-daysSinceMonday)/7),
		"day", now.Format("02"), "hour", now.Format("15"), "minute", now.Format("04"), "second", now.Format("05"),
		"epoch", epoch, "epoch_int", epoch,
		"date", now.Format(time.DateOnly), "time", now.Format(time.TimeOnly),
		"iso8601_micro", now.UTC().Format("2006-01-02T15:04:05.000000Z"),
		"iso8601", now.UTC().Format("2006-01-02T15:04:05Z"),
		"iso8601_basic", strings.Replace(now.Format("20060102T150405.000000"), ".", "", 1),
		"iso8601_basic_short", now.Format("20060102T150405"),
		"tz", now.Format("MST"), "tz_dst", summerZone(now), "tz_offset", now.Format("-0700"),
	)), nil
}

// summerZone names now's zone in summer time, in either hemisphere.
func summerZone(now time.Time) string {
	if other := now.AddDate(0, 6, 0); other.IsDST() {
		now = other
	}
	return now.Format("MST")
}

// localFacts reads the .fact files of fact_path, and runs those that are programs.
func localFacts(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	local := value.NewMap(0)
	folder := call.Args.String("fact_path")
	entries, _ := os.ReadDir(folder) // The folder is optional.
	for _, entry := range entries {
		name, isFact := strings.CutSuffix(entry.Name(), ".fact")
		if !isFact {
			continue
		}
		fact, err := readFact(ctx, call, filepath.Join(folder, entry.Name()))
		if broken, ok := errors.AsType[brokenFact](err); ok {
			call.Host().Log().Warn(value.Str(call.Host().Hide(taint.Unsafe(string(broken)))), "task", call.Task)
			fact = string(broken)
		} else if err != nil {
			return nil, fmt.Errorf("the local fact %s: %w", name, err)
		}
		local.Set(name, fact)
	}
	return value.MapOf("ansible_local", local), nil
}

// A brokenFact is a message that takes a local fact's place, and fails nothing.
type brokenFact string

func (b brokenFact) Error() string { return string(b) }

func readFact(ctx context.Context, call *plugin.Call, path string) (value.Value, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, brokenFact(fmt.Sprintf("Could not stat fact (%s): %v", path, files.AsPython(err)))
	}
	text, _ := files.At(path).Read() // one that cannot be read is empty
	if info.Mode()&0o100 != 0 {
		if text, err = runFact(ctx, call, path); err != nil {
			return nil, err
		}
	}
	if fact, err := codec.ParseJSON(text); err == nil {
		return fact, nil
	}
	fact, err := ini.Parse(text, ini.Options{})
	if err != nil {
		return nil, brokenFact("error loading facts as JSON or ini - please check content: " + path)
	}
	return fact, nil
}

func runFact(ctx context.Context, call *plugin.Call, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, seconds(call.Args.Int("gather_timeout")))
	defer cancel()
	ran, err := program.Run(ctx, hosting.Of(call), program.Command{Argv: []string{path}, Env: call.Environment})
	if _, notStarted := errors.AsType[*program.StartError](err); notStarted {
		return "", brokenFact(fmt.Sprintf("Could not execute fact script (%s): %v", path, err))
	} else if err == nil && ran.Code != 0 {
		return "", brokenFact(fmt.Sprintf("Failure executing fact script (%s), rc: %d, err: %s", path, ran.Code, ran.Stderr))
	}
	return ran.Stdout, err
}
