package safety_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestAnOperatorWritesNothingToDisk(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "App"})
	s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}")
	s.Write("roles/app/templates/child.j2", "{apiVersion: v1, kind: ConfigMap, metadata: {name: child, namespace: $NAMESPACE}, data: {a: '{{ ansible_system }}'}}")
	s.Write("roles/app/tasks/main.yml", "- stat: {path: absent}\n- slurp: {src: watches.yaml}\n- k8s: {template: child.j2}")
	scratch := t.TempDir()
	s.Env = append(s.Env, "HOME="+scratch, "TMPDIR="+scratch)
	// A folder's time shows even a file that was removed again.
	times := func() (all [2]int64) {
		for i, dir := range []string{scratch, s.Dir} {
			info, err := os.Stat(dir)
			must(t, err)
			all[i] = info.ModTime().UnixNano()
		}
		return all
	}
	before := times()
	operator := s.Start()
	s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: shop}}")
	operator.Await("Run succeeded")
	operator.Stop()
	if after := times(); after != before {
		t.Errorf("the times of the scratch and project folders went from %v to %v", before, after)
	}
}

const keepsFiles = `
- assert: {that: [playbook_dir is directory, "'.' is same_file(playbook_dir)"]}
- stat: {path: mark}
  register: found
- copy: {dest: mark, content: '{{ ansible_operator_meta.name }}', force: false}
- shell: cat mark > ../copy; mkdir -p locked/in; chmod 500 locked
- copy: {dest: made.yml, content: '- set_fact: {included: made}'}
- include_tasks: made.yml
- slurp: {src: shipped/note}
  register: slurped
- command: {cmd: cat note, chdir: shipped}
  register: printed
- k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: '{{ ansible_operator_meta.name }}-{{ round }}', namespace: $NAMESPACE}
      data:
        folder: '{{ playbook_dir }}'
        password: "{{ lookup('password', 'admin') }}"
        own: "{{ found.stat.exists }} {{ lookup('file', 'mark') }} {{ lookup('pipe', 'cat ../copy') }} {{ 'mark' is file }} {{ 'm*k' | fileglob | join }} {{ included }}"
        shipped: "{{ lookup('file', 'shipped/note') }} {{ slurped.content | b64decode }} {{ printed.stdout }} {{ 'shipped/note' is file }} {{ 'shipped/*' | fileglob | join }}"
  when: not query('k8s', kind='ConfigMap', namespace='$NAMESPACE', resource_name=ansible_operator_meta.name ~ '-' ~ round)
`

func TestARoleHasAFolderForEachResource(t *testing.T) {
	for name, temp := range map[string]string{"a temporary folder": t.TempDir(), "none that can be written": "/proc/none"} {
		t.Run(name, func(t *testing.T) {
			s := operatortest.NewSandbox(t)
			s.Define(operatortest.Definition{Kind: "App"})
			s.Write("watches.yaml", "- {group: $GROUP, version: v1, kind: App, role: app}")
			s.Write("roles/app/tasks/main.yml", keepsFiles)
			s.Write("shipped/note", "hello")
			s.Env = append(s.Env, "TMPDIR="+temp)
			operator := s.Start()
			create := func(name, round string) {
				s.Create("{apiVersion: $GROUP/v1, kind: App, metadata: {name: " + name + "}, spec: {round: " + round + "}}")
			}
			report := func(name, own string) (folder, password string) {
				t.Helper()
				data := s.AwaitField("ConfigMap/"+name, "metadata.name", name).Map("data")
				if got, want := data.String("own")+", "+data.String("shipped"), own+" True mark made, hello hello hello True shipped/note"; got != want {
					t.Errorf("%s read %q, want %q", name, got, want)
				}
				return data.String("folder"), data.String("password")
			}
			remove := func(name, folder string) {
				t.Helper()
				s.Delete("App/" + name)
				operatortest.Eventually(t, "the folder goes with the resource", func() bool {
					_, err := os.Stat(filepath.Dir(folder))
					return os.IsNotExist(err)
				})
			}

			create("shop", "one")
			shopFolder, shopPassword := report("shop-one", "False shop shop")
			create("blog", "one")
			blogFolder, blogPassword := report("blog-one", "False blog blog")
			if blogPassword == shopPassword {
				t.Error("two resources have one password")
			}
			if info, err := os.Stat(filepath.Dir(shopFolder)); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("the folder is not private: %v, %v", info, err)
			}

			operator.AwaitMany(2, "Run succeeded")
			operator.Stop()
			s.Patch("App/shop", "{spec: {round: two}}")
			s.Delete("App/blog")
			create("blog", "two")
			s.Start()
			if _, password := report("shop-two", "True shop shop"); password != shopPassword {
				t.Error("the password did not last")
			}
			successorFolder, password := report("blog-two", "False blog blog")
			if password == blogPassword {
				t.Error("a successor has its predecessor's password")
			}
			remove("shop", shopFolder)
			remove("blog", successorFolder)
			must(t, os.Chmod(filepath.Join(blogFolder, "locked"), 0o700))
			must(t, os.RemoveAll(filepath.Dir(blogFolder)))
		})
	}
}
