package safety_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// No message has a Q or a Z of its own, so any part of the password shows.
const password = "QZQZ7ZZQQ3QZZQ"

// withSecrets returns the plugins and a module, secrets, which sets facts as a run
// has them after reading Secrets: db has the values. app and field are a resource's, and field is a password.
func withSecrets(count int) *plugin.Registry {
	registry := withFarHosts(modules.Registry())
	registry.Modules.Add(&plugin.Module{Name: "secrets", Facts: plugin.SetFacts, KeepsTaint: true, Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		secret := func(text string) value.Value {
			call.Host().AddSecret(text)
			return taint.MarkOrigin(taint.Unsafe(text), trait.Secret)
		}
		many := value.NewList()
		for i := range count {
			many.Append(value.MapOf("name", taint.Unsafe("secret-"+strconv.Itoa(i)), "data", secret(fmt.Sprintf("password-%06d", i))))
		}
		db := value.MapOf("password", secret(password), "database", secret("shop"), "type", secret("managed"), "pin", secret("73519"), "short", secret("QZ"),
			"config", secret(`{"login": {"key": "ZQ-inner-QZ"}}`))
		return value.MapOf("ansible_facts", value.MapOf("db", db, "app", taint.Data("my-shop"), "many", many,
			"field", taint.MarkOrigin(taint.Data(password), trait.Secret))), nil
	}})
	return registry
}

// playWithSecrets returns all that play prints of tasks, and its error.
func playWithSecrets(t *testing.T, version, tasks string, f files) string {
	t.Helper()
	var output strings.Builder
	_, err := load(t, f.write(t, "- secrets:\n"+strings.TrimSpace(tasks)), withSecrets(0)).Play(t.Context(), "play.yml", project.PlayOptions{Output: &output, Verbosity: 3, Diff: true, AnsibleVersion: version})
	return fmt.Sprint(output.String(), err)
}

func expectNoPart(t *testing.T, what, output string) {
	t.Helper()
	output = strings.NewReplacer("quot", "", "zero", "").Replace(strings.ToLower(output))
	for _, part := range []string{"qz", "zq", "zz", "qq", "73519", "515a", strings.ToLower(base64.StdEncoding.EncodeToString([]byte(password[1:7])))} {
		if i := strings.Index(output, part); i >= 0 {
			t.Errorf("%s shows a secret: %s", what, output[max(i-200, 0):min(i+50, len(output))])
			return
		}
	}
}

func TestTextIsMaskedByWhereItCameFrom(t *testing.T) {
	underEachVersion(t, textIsMaskedByWhereItCameFrom)
}

func textIsMaskedByWhereItCameFrom(t *testing.T, version string) {
	for expression, want := range map[string]string{
		`app ~ ' is not managed'`:                          "my-shop is not managed",
		`app ~ ' uses ' ~ db.database`:                     "my-shop uses #",
		`'shop: ' ~ db.password[2:7]`:                      "shop: #",
		`('shop ' ~ db.password)[2:9]`:                     "op #",
		`db.password[::-1]`:                                "#",
		`db.password | list | join`:                        "#",
		`db.password.split('7') | last | lower`:            "#",
		`db.password[1:7] | b64encode`:                     "#",
		`db.password | regex_replace('^(...).*', '\\1')`:   "#",
		`db.password.encode().hex()`:                       "#",
		`db.password | hash('sha1')`:                       "#",
		`db.short`:                                         "#",
		`db.pin | int`:                                     "#",
		`(db.config | from_json).login.key`:                "#",
		`'%s/%.4s' % (app, db.password)`:                   "my-shop/#",
		`'{}:{}'.format(app, db.password)`:                 "my-shop:#",
		`(' managed ' ~ db.password ~ ' ') | trim | upper`: "MANAGED #",
		`{'a': 'shop', 'b': db.password} | to_yaml | trim`: "{a: shop, b: #}",
		`(('{a: shop, b: ' ~ db.password ~ '}') | from_yaml).values() | join('+')`: "shop+#",
		`[app, 'managed', db.type]`:                                       "['my-shop', 'managed', '#']",
		`lookup('template', 't.j2')`:                                      "managed my-shop #",
		`lookup('file', 'note')`:                                          "a managed shop",
		`query('items', ['shop', db.password[:5]]) | join('+')`:           "shop+#",
		`lookup('pipe', 'echo my-shop uses shop and ' ~ db.password[3:])`: "my-shop uses # and #",
	} {
		output := playWithSecrets(t, version, "- fail: {msg: "+strconv.Quote("<{{ "+expression+" }}>")+"}",
			files{"t.j2": "managed {{ app }} {{ db.password[:6] }}", "note": "a managed shop"})
		if want = "<" + strings.ReplaceAll(want, "#", "********") + ">"; want == "<********>" {
			want = "********"
		}
		if !strings.Contains(output[strings.LastIndex(output, "task 'fail'"):], want) {
			t.Errorf("%s: want %s at the end of\n%s", expression, want, output)
		}
		expectNoPart(t, expression, output)
	}
}

func TestOriginsOutlastTasks(t *testing.T) { underEachVersion(t, originsOutlastTasks) }

func originsOutlastTasks(t *testing.T, version string) {
	for _, c := range []struct{ tasks, want string }{
		{"- {name: 'Is {{ app }} a managed shop', debug: }", "[Is my-shop a managed shop]"},
		{"- {name: 'Use {{ db.password[:4] }}', debug: }", "[Use ********]"},
		{"- {debug: {msg: x}, loop: ['{{ db.password[3:8] }}', shop]}", "item=shop"},
		{"- assert: {that: db.type != 'managed', fail_msg: '{{ app }} is managed'}", ": my-shop is managed"},
		{"- playbook_operator.core.fail_permanently: {msg: '{{ app }} is not managed: {{ db.password[4:] }}'}", ": my-shop is not managed: ********"},
		{"- command: echo {{ db.password[2:8] }} db-{{ db.database }}", `"stdout": "******** ********"`},
		{"- shell: echo {{ db.password }} | cut -c3-12", `"stdout": "********"`},
		{"- command: echo {{ db.short }}", `"stdout": "********"`},
		{"- {command: 'echo x {{ db.password }}', register: r}\n- debug: {msg: '{{ r.stdout[:6] | lower }}'}", `"msg": "x ********"`},
		{"- copy: {dest: f, content: 'key {{ db.password[:9] }}'}\n- debug: {msg: \"{{ lookup('file', 'f')[:7] }}\"}", `"msg": "key ********"`},
		{"- debug: {msg: '{{ {}[db.password[:5]] }}'}", "has no attribute"},
		{"- debug: {msg: '{{ db.password[:8] | to_datetime }}'}", "to_datetime"},
		{"- debug: {msg: '{{ [].index(db.password[:8]) }}'}", "index"},
		{"- {debug: , retries: '{{ db.password[:8] }}'}", "got '********', want a number"},
		{"- add_host: {name: '{{ db.password[:8] }}'}\n- debug: {msg: '{{ hostvars | list | last }}'}", `"msg": "********"`},
		{"- add_host: {name: '{{ db.password[:8] }}', groups: g}\n- debug: {msg: \"{{ lookup('inventory_hostnames', 'g') }}\"}", `"msg": "********"`},
		{"- include_tasks: '{{ db.password[:8] }}.yml'", "Could not find"},
		{"- slurp: {src: /shop/managed/file}", "/shop/managed/file"},
		{"- debug: {msg: \"{{ db.type == 'managed' and missing }}\"}", "`{{ db.type == 'managed' and missing }}`"},
		{"- block: [fail: {msg: 'shop {{ db.password }}'}]\n  rescue: [fail: {msg: 'again: {{ ansible_failed_result.msg[:9] }}'}]", "again: shop ********"},
		{"- set_fact: {a: \"{{ field[:6] ~ '-{{ app }}' }}\"}\n- debug: {var: a}", map[string]string{"2.18": `"a": "********-my-shop"`, "2.20": `"a": "********-{{ app }}"`}[version]},
		{"- set_fact: {a: {pin: '{{ db.pin | int }}'}}\n- debug: {var: a}\n- fail: {msg: '{{ a.pin }}'}", `"pin": "********"`},
		{"- {debug: {var: a}, vars: {a: ['{{ {}[db.password[:5]] }}']}}", "ok: [localhost]"},
		{"- debug: {msg: '{{ [db.password[:8] | from_json] }}'}", "from_json"},
		{"- {debug: , when: 'db.password[:8]', ignore_errors: true}", "localhost"},
	} {
		output := playWithSecrets(t, version, c.tasks, nil)
		if !strings.Contains(output, c.want) {
			t.Errorf("%s: want %s in\n%s", c.tasks, c.want, output)
		}
		expectNoPart(t, c.tasks, output)
	}
}

func TestNoFilterOrMethodShowsASecret(t *testing.T) {
	underEachVersion(t, noFilterOrMethodShowsASecret)
}

func noFilterOrMethodShowsASecret(t *testing.T, version string) {
	// The run is not told of the password, so only its origin can hide it.
	secret := taint.MarkOrigin(taint.Data(password), trait.Secret)
	vars := value.MapOf("s", secret, "listed", value.NewList("a", secret), "keyed", value.MapOf("key", secret, "value", "a"),
		"records", value.NewList(value.MapOf("key", secret, "value", value.NewList(secret))))
	inputs := strings.Fields(`s ('a:'~s) ('["'~s~'"]') ('http://u:'~s~'@host/'~s) listed keyed records 'a%s{}' ['a','b']`)
	arguments := strings.Split(`;s;listed;keyed;1;'key';'7';'upper';'a',s;'(.+)','\\1\\1';attribute='key';default=s`, ";")
	hidden := 0
	inScope(t, version, vars, func(scope plugin.Scope) {
		for _, operation := range operations(hosting.ScopeOf(scope).Registry()) {
			for _, input := range inputs {
				for _, given := range arguments {
					template := "{{ " + input + operation + "(" + given + ") }}"
					got, err := scope.Template(template)
					shown := value.Str(new(redact.Secrets).Hide(got))
					if err != nil {
						shown = hosting.Of(scope).Secrets.Mask(err.Error())
					}
					if _, isBytes := got.(value.Bytes); !isBytes && strings.Contains(strings.ToUpper(shown), "ZZQ") && !strings.Contains(template, ".encode(") {
						t.Errorf("%s shows %s", template, shown)
					}
					hidden += strings.Count(shown, "********")
				}
			}
		}
	})
	if hidden < 1000 {
		t.Errorf("only %d results held the secret, so the sweep no longer reaches the filters", hidden)
	}
}

// The time for each Secret must not grow with their number.
func BenchmarkLoopOverSecrets(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			p := load(b, files{}.write(b, "- secrets:\n- {debug: {msg: '{{ item.name }}'}, loop: '{{ many }}', register: all}"), withSecrets(count))
			for b.Loop() {
				_, err := p.Play(b.Context(), "play.yml", project.PlayOptions{Output: io.Discard})
				must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/Secret")
		})
	}
}
