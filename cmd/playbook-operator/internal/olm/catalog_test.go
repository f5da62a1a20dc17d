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
