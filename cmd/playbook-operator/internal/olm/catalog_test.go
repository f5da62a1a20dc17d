package olm_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
)

const catalogFile = "catalog/shop/catalog.yaml"

type blob struct {
	Schema, Name, DefaultChannel, Description, Image string
	Entries                                          json.RawMessage
	Properties                                       []struct {
		Type  string
		Value json.RawMessage
	}
}

// readCatalog returns the blobs by their schema and name.
func readCatalog(t *testing.T, dir string) map[string]blob {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, catalogFile))
	must(t, err)
	blobs := map[string]blob{}
	for _, document := range strings.Split("\n"+string(content), "\n---\n")[1:] {
		var b blob
		must(t, yaml.Unmarshal([]byte(document), &b))
		if _, repeated := blobs[b.Schema+" "+b.Name]; repeated {
			t.Errorf("%s %s is there twice", b.Schema, b.Name)
		}
		blobs[b.Schema+" "+b.Name] = b
	}
	return blobs
}

func publish(t *testing.T, dir, number, replaces string, channels ...string) error {
	t.Helper()
	options := version(number)
	options.Replaces, options.Channels = replaces, channels
	write(t, dir, options)
	_, _, err := olm.AddToCatalog(t.Context(), dir, olm.CatalogOptions{BundleImage: "example.com/shop-bundle:v" + number})
	return err
}

func TestEachChannelHasOneHeadThatAllReach(t *testing.T) {
	dir := released(t)
	must(t, publish(t, dir, "1.2.0", "", "stable", "fast"))
	edit(t, dir, catalogFile, "defaultChannel: stable\n", "defaultChannel: stable\ndescription: By hand.\n")
	edit(t, dir, catalogFile, "---\n", "---\n{schema: olm.deprecations, package: shop}\n---\n")
	must(t, publish(t, dir, "1.3.0", "", "fast"))
	must(t, publish(t, dir, "1.4.0", "", "fast", "stable"))
	must(t, publish(t, dir, "1.5.0", "1.2.0", "fast"))
	before, _ := os.ReadFile(filepath.Join(dir, catalogFile))
	must(t, publish(t, dir, "1.5.0", "", "fast"))
	after, _ := os.ReadFile(filepath.Join(dir, catalogFile))
	expect(t, "a version that is added again", string(after), string(before))

	blobs := readCatalog(t, dir)
	entries := func(channel string) string {
		return strings.NewReplacer(`"`, "", "shop.v", "").Replace(string(blobs["olm.channel "+channel].Entries))
	}
	expect(t, "stable", entries("stable"), "[{name:1.2.0},{name:1.4.0,replaces:1.2.0,skips:[1.3.0]}]")
	expect(t, "fast", entries("fast"), "[{name:1.2.0},{name:1.3.0,replaces:1.2.0},{name:1.4.0,replaces:1.3.0},{name:1.5.0,replaces:1.2.0,skips:[1.3.0,1.4.0]}]")
	expect(t, "the package", blobs["olm.package shop"], blob{Schema: "olm.package", Name: "shop", DefaultChannel: "stable", Description: "By hand."})
	expect(t, "a package, two channels, four bundles and the author's own", len(blobs), 8)

	must(t, os.RemoveAll(filepath.Join(dir, "bundle")))
	expectIn(t, "the error", fmt.Sprint(publish(t, dir, "1.3.1", "", "stable")), "channel stable: shop.v1.3.1 is not newer than shop.v1.4.0")
}

func TestACatalogHasABundlesDependencies(t *testing.T) {
	dir := released(t)
	edit(t, dir, base, "    owned:\n", "    required: [{name: banks.money.example.com, version: v2, kind: Bank, description: A bank.}]\n    owned:\n")
	edit(t, dir, "bundle/metadata/dependencies.yaml", "", `dependencies:
- {type: olm.package, value: {packageName: till, version: ">1.0.0"}}
- {type: olm.gvk, value: {group: money.example.com, version: v2, kind: Bank}}`)
	edit(t, dir, "bundle/metadata/properties.yaml", "", `properties: [{type: olm.maxOpenShiftVersion, value: "4.20"}]`)
	must(t, publish(t, dir, "1.2.0", ""))
	var got []string
	properties := readCatalog(t, dir)["olm.bundle shop.v1.2.0"].Properties
	for _, p := range properties[:len(properties)-1] {
		got = append(got, p.Type+" "+strings.ReplaceAll(string(p.Value), `"`, ""))
	}
	expect(t, "properties", got, []string{
		"olm.package {packageName:shop,version:1.2.0}",
		"olm.gvk {group:shop.example.com,kind:Store,version:v1}",
		"olm.gvk.required {group:money.example.com,kind:Bank,version:v2}",
		"olm.maxOpenShiftVersion 4.20",
		`olm.package.required {packageName:till,versionRange:\u003e1.0.0}`,
	})
	expectIn(t, "olm.csv.metadata", string(properties[len(properties)-1].Value), `"displayName":"The Shop"`)
}

func TestAFixToAnOlderReleaseLeavesTheDefaultChannel(t *testing.T) {
	dir := released(t)
	for _, step := range [][2]string{{"1.2.0", "stable-1"}, {"2.0.0", "stable-2"}, {"1.2.1", "stable-1"}} {
		must(t, os.RemoveAll(filepath.Join(dir, "bundle")))
		options := version(step[0])
		options.Channels, options.DefaultChannel = step[1:], step[1]
		write(t, dir, options)
		_, _, err := olm.AddToCatalog(t.Context(), dir, olm.CatalogOptions{BundleImage: "example.com/shop-bundle:v" + step[0]})
		must(t, err)
	}
	expect(t, "the default channel", readCatalog(t, dir)["olm.package shop"].DefaultChannel, "stable-2")
}

func TestACatalogThatOpmLaidOut(t *testing.T) {
	const index = "catalog/index.yaml"
	dir := released(t)
	must(t, os.Mkdir(filepath.Join(dir, "catalog"), 0o755))
	edit(t, dir, index, "", "\ufeff"+strings.ReplaceAll(`# Two packages.
---
{schema: olm.channel, package: till, name: stable, entries: [{name: till.v9.0.0}]}
---
{schema: olm.package, name: shop, defaultChannel: stable}
---
{schema: olm.channel, package: shop, name: stable, entries: [{name: shop.v1.1.0}]}
`, "\n", "\r\n"))
	must(t, publish(t, dir, "1.2.0", ""))
	content, err := os.ReadFile(filepath.Join(dir, index))
	must(t, err)
	expectIn(t, index, string(content), "- name: till.v9.0.0\nname: stable\npackage: till\n", "- name: shop.v1.2.0\n  replaces: shop.v1.1.0\n")
	files, _ := filepath.Glob(filepath.Join(dir, "catalog", "*"))
	expect(t, "files", len(files), 1)

	edit(t, dir, "catalog/more.json", "", `{"schema": "olm.package", "name": "till"} {"schema": "olm.channel", "package": "shop", "name": "fast"}`)
	edit(t, dir, "catalog/old.yaml", "", "# Left alone.\n{schema: olm.bundle, package: shop, name: shop.v1.1.0}")
	must(t, publish(t, dir, "1.3.0", "", "fast"))
	for path, want := range map[string]string{"catalog/more.json": `"name": "shop.v1.3.0"`, "catalog/old.yaml": "# Left alone.", index: "shop-bundle:v1.3.0"} {
		content, err = os.ReadFile(filepath.Join(dir, path))
		must(t, err)
		expectIn(t, path, string(content), want)
		expect(t, "whether "+path+" has the channel", strings.Contains(string(content), `fast`), path == "catalog/more.json")
	}
}

func TestEachVersionHasItsOwnImage(t *testing.T) {
	dir := released(t)
	for _, step := range []struct{ version, tag, want string }{
		{"1.2.0", "latest", "<nil>"},
		{"1.2.0", "latest", "<nil>"},
		{"2.0.0-rc.1", "latest", "is the image of shop.v1.2.0 already"},
		{"2.0.0-rc.1", "v2.0.0", "tagged as another version"},
		{"2.0.0-rc.1", "v2.0.0-rc.10", "tagged as another version"},
		{"2.0.0-rc.1", "v1.2.0@sha256:" + strings.Repeat("0", 64), "tagged as another version"},
		{"2.0.0-rc.1", "v2.0.0-rc.1", "<nil>"},
		{"2.0.0", "v2.0.0-rc.1", "is the image of shop.v2.0.0-rc.1 already"},
		{"2.0.0", "v2.0.0-amd64", "<nil>"},
	} {
		write(t, dir, version(step.version))
		_, _, err := olm.AddToCatalog(t.Context(), dir, olm.CatalogOptions{BundleImage: "example.com/shop-bundle:" + step.tag})
		expectIn(t, "for "+step.tag+", the error", fmt.Sprint(err), step.want)
	}
}

func TestCatalogRefusals(t *testing.T) {
	add := func(dir string) string {
		_, _, err := olm.AddToCatalog(t.Context(), dir, olm.CatalogOptions{BundleImage: "example.com/shop-bundle:v1"})
		return fmt.Sprint(err)
	}
	dir := sdkProject(t)
	expectIn(t, "with no bundle, the error", add(dir), "no complete bundle")
	options := release
	options.Channels, options.DefaultChannel = []string{"fast"}, "stable"
	write(t, dir, options)
	expectIn(t, "the error", add(dir), "the default channel, stable, has no bundle")
	must(t, publish(t, dir, "1.2.0", "", "stable"))
	_, _, err := olm.AddToCatalog(t.Context(), dir, olm.CatalogOptions{BundleImage: "example.com/shop-bundle:v1.3.0"})
	expectIn(t, "the error", fmt.Sprint(err), "holds shop.v1.2.0, but example.com/shop-bundle:v1.3.0 is tagged as another version")
	edit(t, dir, catalogFile, "entries:", "entries: [")
	expectIn(t, "the error", add(dir), catalogFile, "line")
}
