// Package olm turns a project's config/ folder into an Operator Lifecycle
// Manager bundle, and keeps a catalog of such bundles. It needs no cluster or
// other tool, and the network only to learn digests.
package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"go.podman.io/image/v5/docker/reference"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/scaffold"
)

// DefaultChannel is the channel of a bundle that names none.
const DefaultChannel = "stable"

// Options say which bundle to build.
type Options struct {
	// Image is the operator's.
	Image string
	// Version is semantic, with or without a leading v.
	Version string
	// Package defaults to the project's name.
	Package string
	// Channels default to the last bundle's, or else to DefaultChannel.
	Channels []string
	// DefaultChannel is the package's. It too is the last bundle's when both are left unsaid.
	DefaultChannel string
	// Replaces is a version, a ClusterServiceVersion's name or ReplacesNone. It defaults to the last bundle.
	Replaces string
	// SkipRange holds further versions that upgrade straight to this one.
	SkipRange string
	// AllowBreakingChanges makes a warning of each change to a CRD that endangers stored resources.
	AllowBreakingChanges bool
	// UseImageDigests asks the registries for each image's digest.
	UseImageDigests bool
	// Reaches are those that check has found.
	Reaches []Reach
}

// A Bundle has passed validation.
type Bundle struct {
	// Name is the ClusterServiceVersion's, and Replaces that of its predecessor, if any.
	Name, Replaces string
	// Files are by their path in the project, with forward slashes.
	Files map[string][]byte
	// Warnings are sorted.
	Warnings []string

	dir        string
	scaffolded []scaffold.Change
}

// A builder holds a bundle while it is put together.
type builder struct {
	Options
	dir      string
	version  semver.Version
	warnings []string
	// last is the bundle that is being overwritten.
	last *release
}

func (b *builder) warn(format string, arguments ...any) {
	b.warnings = append(b.warnings, fmt.Sprintf(format, arguments...))
}

// Build makes and validates the bundle of the project in dir. It writes nothing,
// except the starting points of config/manifests when they are missing.
func Build(ctx context.Context, dir string, options Options) (*Bundle, error) {
	b := &builder{Options: options, dir: dir}
	if err := b.completeOptions(); err != nil {
		return nil, err
	}
	scaffolded, err := scaffold.CompleteManifests(dir, b.Package)
	if err != nil {
		return nil, err
	}
	config, err := b.readConfig()
	if err != nil {
		return nil, err
	}
	if err := b.completeCSV(config); err != nil {
		return nil, err
	}
	if err := b.checkCRDs(config.crds); err != nil {
		return nil, err
	}
	if b.UseImageDigests {
		if err := b.pinImages(ctx, config.csv); err != nil {
			return nil, err
		}
	}
	b.checkDisconnected(config.csv)
	b.checkReach(config)
	b.checkForCatalog(config)
	files, err := b.files(config)
	if err != nil {
		return nil, err
	}
	if err := b.validate(config, files); err != nil {
		return nil, err
	}
	slices.Sort(b.warnings)
	return &Bundle{
		Name: config.csv.Name, Replaces: config.csv.Spec.Replaces, Files: files, Warnings: slices.Compact(b.warnings),
		dir: dir, scaffolded: scaffolded.Changes,
	}, nil
}

func (b *builder) completeOptions() (err error) {
	if _, err := os.Stat(filepath.Join(b.dir, "config")); err != nil {
		return errors.New("there is no config/ folder here: run this in an operator's project, or start one with `playbook-operator init`")
	}
	if b.version, err = parseVersion(b.Version); err != nil {
		return fmt.Errorf("version %q is not a semantic version such as 1.2.3: %w", b.Version, err)
	}
	if len(b.version.Build) > 0 || len(validation.IsDNS1123Subdomain(b.version.String())) > 0 {
		return fmt.Errorf("version %q cannot be a part of the bundle's name: leave out any +build, which OLM does not order by, "+
			"and write a pre-release in lower case, as in 1.2.3-rc.1", b.Version)
	}
	if err := checkImage(b.Image); err != nil {
		return err
	}
	if b.last, err = readRelease(b.dir); err != nil {
		return err
	}
	if len(b.Channels) == 0 {
		b.Channels = splitChannels(cmp.Or(b.last.annotations[channelsKey], DefaultChannel))
		b.DefaultChannel = cmp.Or(b.DefaultChannel, b.last.annotations[defaultChannelKey])
	}
	for _, channel := range append([]string{cmp.Or(b.DefaultChannel, DefaultChannel)}, b.Channels...) {
		if !regexp.MustCompile(`^[A-Za-z0-9][-_.A-Za-z0-9]*$`).MatchString(channel) {
			return fmt.Errorf("channel %q must be letters, digits, dots and dashes, such as stable-1.2", channel)
		}
	}
	if b.Package == "" {
		if b.Package, err = packageName(b.dir); err != nil {
			return err
		}
	}
	return checkPackage(b.Package)
}

// checkPackage allows no dot, because catalogs take all that follows the first in a bundle's name for its version.
func checkPackage(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("package %q must be up to 63 lower-case letters, digits and dashes: choose a name with --package", name)
	}
	return nil
}

func checkImage(image string) error {
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("image %q is not a name such as registry.example.com/operator:v1: %w", image, err)
	}
	return nil
}

// packageName is that of the only base ClusterServiceVersion, or else the project's.
func packageName(dir string) (string, error) {
	bases, _ := os.ReadDir(filepath.Join(dir, basesFolder))
	var names []string
	for _, base := range bases {
		if name, ok := strings.CutSuffix(base.Name(), ".clusterserviceversion.yaml"); ok {
			names = append(names, name)
		}
	}
	if len(names) == 1 {
		return names[0], nil
	}
	project, err := scaffold.ReadProject(dir)
	if err != nil && !errors.Is(err, scaffold.ErrNoProject) {
		return "", err
	}
	if project.Name == "" {
		return "", errors.New("no PROJECT file names this operator: give its name with --package")
	}
	return project.Name, nil
}
