//go:build long

package faults_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

var (
	chaosSeed      = flag.Uint64("chaos.seed", 1, "chooses the edits and the order of the faults")
	chaosResources = flag.Int("chaos.resources", 20, "how many resources the chaos run has")
	chaosRounds    = flag.Int("chaos.rounds", 0, "how many more times the chaos run meets each fault")
)

// keepNote gives each message a child of its own, so every edit leaves one to prune.
const keepNote = `
- k8s: {kind: ServiceAccount, namespace: "{{ shop.namespace }}", name: "note-{{ lookup('vars', '_$NAMESPACE_example_com_shop').metadata.uid }}-{{ message | replace(' ', '-') }}"}`

// A chaos is a mall whose users never rest.
type chaos struct {
	*mall
	random   *rand.Rand
	operator *operatortest.Operator
	profiles profiles
	// deleted has the numbers of the Shops that are to be created again.
	deleted []int
	edits   int
}

// An upheaval brings about one fault, with edits around it, and ends it.
type upheaval struct {
	name  string
	cause func(*chaos)
}

// fatal upheavals end the operator's process.
var fatal = []upheaval{
	{"kill", func(c *chaos) { c.stir(); c.operator.Kill(); c.stir(); c.start() }},
	{"SIGTERM", func(c *chaos) { c.stir(); c.operator.Stop(); c.stir(); c.start() }},
	{"leader lost", (*chaos).loseLeader},
}

var survivable = []upheaval{
	{"API server restarts", func(c *chaos) { c.stir(); c.restartAPIServer(); c.AwaitServed(parts); c.stir() }},
	{"watches drop", func(c *chaos) { c.unheard(c.network.Disconnect) }},
	{"watches expire", func(c *chaos) { c.unheard(c.network.expire) }},
	{"children's cache lags", func(c *chaos) { defer c.network.lag("configmaps", "secrets", "parts")(); c.stir(); c.stir() }},
	{"requests fail", (*chaos).failRequests},
	{"rights are taken", func(c *chaos) {
		c.allow("shops")
		c.awaitForbidden()
		c.network.Disconnect()
		c.stir()
		c.allow(everything)
	}},
	{"child's CRD is removed", func(c *chaos) {
		c.Delete(partDefinition)
		c.AwaitGone(partDefinition)
		c.stir()
		c.defineParts()
	}},
	{"deletion mid-wait", (*chaos).deleteMidWait},
	{"CRDs are upgraded", (*chaos).upgradeCRDs},
	{"namespace terminates", func(c *chaos) {
		namespace := fmt.Sprint("$NAMESPACE-", c.edits)
		c.addNamespace(namespace, "")
		c.Delete("Namespace/" + namespace)
		c.stir()
		// While the API server restarts, the namespace controller may overlook a custom kind.
		c.AwaitGone("Namespace/" + namespace)
	}},
}

func TestChaos(t *testing.T) {
	c := &chaos{mall: newLoneMall(t), random: rand.New(rand.NewPCG(*chaosSeed, 0)), profiles: newProfiles(t)}
	t.Logf("seed %d, %d resources", *chaosSeed, *chaosResources)
	c.StartControllers("namespace")
	c.Write("watches.yaml", strings.Replace(watches, "role: shop", "role: shop, prune: true", 1))
	c.Write("roles/shop/tasks/main.yml", keepNote+keepShop)
	c.defineParts()
	audit := c.startAudit()
	c.start()
	c.create(0)
	c.awaitRight(shopName(0))
	c.operator.Await("Run succeeded")
	atRest := c.profiles.goroutines()
	for i := 1; i < *chaosResources; i++ {
		c.create(i)
	}

	// The last process outlives every fault that it can, so that what it leaks shows.
	first := slices.Concat(fatal, slices.Repeat(slices.Concat(fatal, survivable), *chaosRounds))
	for _, plan := range [][]upheaval{first, slices.Clone(survivable)} {
		c.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
		for _, u := range plan {
			started := time.Now()
			u.cause(c)
			t.Logf("%-24s %5.1f s", u.name, time.Since(started).Seconds())
		}
	}

	started := time.Now()
	audit.awaitOrder()
	t.Logf("%d edits; all was right %.1f s after the last", c.edits, time.Since(started).Seconds())
	c.profiles.expectNoMoreGoroutines(atRest)
	c.operator.Stop()
}

func (c *chaos) start() { c.operator = c.run("--ansible-log-events=nothing", c.profiles.flag()) }

func (c *chaos) unheard(then func()) {
	defer c.network.lag("shops", "configmaps", "secrets", "parts")()
	c.stir()
	then()
}

// deleteMidWait deletes Shops whose runs wait for a gate that never opens.
func (c *chaos) deleteMidWait() {
	var names []string
	for i := range 5 {
		names = append(names, fmt.Sprintf("waiting-%d-%d", c.edits, i))
		c.add(names[i], "gate: never")
	}
	c.stir()
	for _, name := range names {
		c.AwaitField("Secret/"+name, "metadata.name", name)
		c.Delete("Shop/" + name)
	}
	c.stir()
	for _, name := range names {
		c.AwaitGone("Shop/" + name)
	}
}

// upgradeCRDs prunes the Parts' message for a while. Once the field is known
// again, every Part must get it back, even where nothing else has changed.
func (c *chaos) upgradeCRDs() {
	c.redefine(partDefinition, "{type: object, properties: {spec: {type: object}}}")
	c.stir()
	c.redefine(shopDefinition, specWith(fmt.Sprintf("edition: {type: integer, default: %d}", c.edits)))
	c.redefine(partDefinition, specWith(""))
	c.stir()
}

// failRequests gives one request in three, reads included, some fault.
func (c *chaos) failRequests() {
	var mu sync.Mutex
	random, names := rand.New(rand.NewPCG(c.random.Uint64(), 0)), slices.Sorted(maps.Keys(writeFaults))
	c.network.inject(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		mu.Lock()
		pick := random.IntN(3 * len(names))
		mu.Unlock()
		if pick < len(names) {
			writeFaults[names[pick]](w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	})
	for range 3 {
		c.stir()
	}
	c.network.inject(nil)
}

func (c *chaos) loseLeader() {
	c.operator.Stop()
	flags := append(c.electionFlags(), "--ansible-log-events=nothing")
	leader, leaders := c.run(flags...), c.network
	c.network = c.newNetwork()
	standby := c.Start(flags...)
	leaders.inject(when(isLease, hangUp))
	c.stir()
	standby.Await("Starting workers")
	c.stir()
	expect(c.t, "the old leader's exit code", leader.Wait(), 1)
	standby.Kill()
	c.start()
}
