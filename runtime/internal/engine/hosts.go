package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// findHosts finds the play's hosts and its name. It returns them in the order in which
// they run, and the sizes of the batches, of which the last repeats, or none for one batch.
func (p *playRun) findHosts() (queue []*target, sizes []int, err error) {
	if err := p.loadVarsFiles(nil); err != nil {
		return nil, nil, err
	}
	here := p.place(p.root)
	given := here.template("hosts", p.play.Hosts)
	patterns := appendTexts(nil, given)
	if here.err != nil {
		return nil, nil, here.err
	}
	if p.choosesLocalhost(given) {
		return nil, nil, errChosenConnection
	}
	if p.name = here.title(p.play.Name); p.name == "" {
		p.name = cmp.Or(p.showPatterns(patterns), "all")
	}
	matched, unknown := p.inventory.Match(patterns)
	p.hosts = make([]*target, 0, len(matched))
	for _, host := range matched {
		p.hosts = append(p.hosts, p.targetFor(host))
	}
	if len(unknown) > 0 {
		p.warn(p.play.Position, "Could not match supplied host pattern, ignoring: %s", strings.Join(unknown, ", "))
		p.outcome.Partial = cmp.Or(p.outcome.Partial, p.relative(p.play.Position).String()+": the play names a host or a group that does not exist")
	} else if len(matched) == 0 {
		p.warn(p.play.Position, "the play is skipped: no host matches %s", strings.Join(patterns, ","))
	}
	if queue = p.hosts; p.play.Order != nil {
		queue = slices.Clone(queue)
		if err := order(queue, here.text("order", p.play.Order)); err != nil {
			return nil, nil, err
		}
	}
	for _, size := range here.texts("serial", p.play.Serial) {
		sizes = append(sizes, here.batchSize(size, len(p.hosts)))
	}
	return queue, sizes, here.err
}

// choosesLocalhost reports whether a resource's text is what brings localhost into a play.
func (p *playRun) choosesLocalhost(patterns value.Value) bool {
	if !p.Host.Distrusts(patterns) {
		return false
	}
	hasLocalhost := func(patterns value.Value) bool {
		hosts, _ := p.inventory.Match(appendTexts(nil, patterns))
		return slices.ContainsFunc(hosts, func(host *playbook.Host) bool { return playbook.IsLoopback(host.Name) })
	}
	authored := slices.DeleteFunc(slices.Clone(playbook.AsList(patterns)), p.Host.Distrusts)
	return hasLocalhost(patterns) && !hasLocalhost(value.NewList(authored...))
}

func (p *playRun) showPatterns(patterns []string) string {
	text := strings.Join(patterns, ",")
	if needsTemplating(p.play.Hosts) {
		return p.show(taint.Unsafe(text))
	}
	return text
}

func order(hosts []*target, how string) error {
	switch how {
	case "", "inventory", "reverse_inventory":
	case "sorted", "reverse_sorted":
		slices.SortFunc(hosts, func(a, b *target) int { return strings.Compare(a.host.Name, b.host.Name) })
	case "shuffle":
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	default:
		return fmt.Errorf("Invalid 'order' specified for inventory hosts: %s; use inventory, reverse_inventory, sorted, reverse_sorted or shuffle", how) //nolint:staticcheck // Ansible's words
	}
	if strings.HasPrefix(how, "reverse_") {
		slices.Reverse(hosts)
	}
	return nil
}

// batchSize reads one entry of serial: a number or a percentage.
func (p *place) batchSize(text string, hosts int) int {
	number, isShare := strings.CutSuffix(text, "%")
	size := int(p.asNumber("serial", number, 0))
	switch {
	case isShare:
		return max(1, size*hosts/100)
	case size <= 0:
		return hosts
	}
	return size
}

func withoutPercentSign(v value.Value) value.Value {
	if text, ok := v.(string); ok {
		return strings.TrimSuffix(text, "%")
	}
	return v
}

func namesOf(hosts []*target) *value.List {
	names := value.NewList()
	for _, target := range hosts {
		names.Append(target.host.Text)
	}
	return names
}
