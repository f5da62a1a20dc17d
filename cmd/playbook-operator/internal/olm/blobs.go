package olm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

// A blob is one document of a file-based catalog. It is untyped so that what an author adds to it is kept.
type blob = map[string]any

// A catalog is a file-based catalog, of which one package is edited. opm takes
// its blobs from any files, so each is edited where it is.
type catalog struct {
	pkg string
	// files and edited are by the path in the project.
	files  map[string][]blob
	edited map[string]scaffold.Action
}

func (c *catalog) read(dir string) error {
	c.files, c.edited = map[string][]blob{}, map[string]scaffold.Action{}
	return fs.WalkDir(os.DirFS(dir), "catalog", func(path string, entry fs.DirEntry, err error) error {
		if path == "catalog" && errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || entry.IsDir() || !slices.Contains(documentExtensions, filepath.Ext(path)) {
			return err
		}
		if c.files[path], err = readBlobs(filepath.Join(dir, path)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

func readBlobs(path string) (blobs []blob, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader := bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))
	var decoder interface{ Decode(any) error } = yamlstream.NewYAMLToJSONDecoder(reader)
	if filepath.Ext(path) == ".json" {
		decoder = json.NewDecoder(reader)
	}
	for {
		var next blob
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return blobs, nil
		} else if err != nil {
			return nil, err
		}
		if next != nil {
			blobs = append(blobs, next)
		}
	}
}

// write saves the files that were edited.
func (c *catalog) write(dir string) (changes []scaffold.Change, err error) {
	for _, path := range slices.Sorted(maps.Keys(c.edited)) {
		content, err := encodeBlobs(path, c.files[path])
		if err != nil {
			return changes, fmt.Errorf("%s: %w", path, err)
		}
		target := filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return changes, err
		}
		if err := os.WriteFile(target, content, 0o644); err != nil {
			return changes, err
		}
		changes = append(changes, scaffold.Change{Action: c.edited[path], Path: path})
	}
	return changes, nil
}

func encodeBlobs(path string, blobs []blob) (content []byte, err error) {
	// As opm has them, with the package first. As a uint, any other schema sorts last.
	rank := func(b blob) uint {
		return uint(slices.Index([]any{"olm.package", "olm.channel", "olm.bundle"}, b["schema"]))
	}
	slices.SortStableFunc(blobs, func(a, b blob) int { return cmp.Compare(rank(a), rank(b)) })
	for _, b := range blobs {
		var document []byte
		if filepath.Ext(path) == ".json" {
			document, err = json.MarshalIndent(b, "", "    ")
			content = append(append(content, document...), '\n')
		} else {
			document, err = yaml.Marshal(b)
			content = append(append(content, "---\n"...), document...)
		}
		if err != nil {
			return nil, err
		}
	}
	return content, nil
}

// find returns the package's first blob of a schema that matches, and its file, or nil.
func (c *catalog) find(schema string, matches func(blob) bool) (found blob, path string) {
	for _, path := range slices.Sorted(maps.Keys(c.files)) {
		for _, b := range c.files[path] {
			if b["schema"] == schema && (schema == "olm.package" || b["package"] == c.pkg) && matches(b) {
				return b, path
			}
		}
	}
	return nil, ""
}

func named(name string) func(blob) bool { return func(b blob) bool { return b["name"] == name } }

// edit returns the blob with a schema and a name. If there is none, it adds one to the file that declares the package.
func (c *catalog) edit(schema, name string) blob {
	found, path := c.find(schema, named(name))
	if found == nil {
		found = blob{"schema": schema, "name": name}
		if schema != "olm.package" {
			found["package"] = c.pkg
		}
		_, path = c.find("olm.package", named(c.pkg))
		path = cmp.Or(path, "catalog/"+c.pkg+"/catalog.yaml")
		if _, exists := c.files[path]; !exists {
			c.edited[path] = scaffold.Created
		}
		c.files[path] = append(c.files[path], found)
	}
	if _, isEdited := c.edited[path]; !isEdited {
		c.edited[path] = scaffold.Extended
	}
	return found
}
