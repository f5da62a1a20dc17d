package olm_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	containerv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/playbook-operator/playbook-operator/cmd/playbook-operator/internal/olm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveRegistry starts a private registry on loopback, and logs in to it in a home of the test's own.
func serveRegistry(t *testing.T) (host string) {
	t.Helper()
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "author" || password != "sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host, home := server.Listener.Addr().String(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("DOCKER_CONFIG", home)
	login := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("author:sesame")))
	must(t, os.WriteFile(filepath.Join(home, "config.json"), login, 0o600))
	return host
}

// push makes an image, or a manifest list of them, and returns its name by digest.
func push(t *testing.T, image string, architectures ...string) string {
	t.Helper()
	single, err := random.Image(8, 1)
	must(t, err)
	var pushed interface {
		remote.Taggable
		Digest() (containerv1.Hash, error)
	} = single
	var index containerv1.ImageIndex = empty.Index
	for _, architecture := range architectures {
		platform := &containerv1.Platform{OS: "linux", Architecture: architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: single, Descriptor: containerv1.Descriptor{Platform: platform}})
		pushed = index
	}
	tag, err := name.NewTag(image)
	must(t, err)
	must(t, remote.Push(tag, pushed, remote.WithAuthFromKeychain(authn.DefaultKeychain)))
	digest, err := pushed.Digest()
	must(t, err)
	return tag.Context().Name() + "@" + digest.String()
}

func TestDigests(t *testing.T) {
	host, dir := serveRegistry(t), sdkProject(t)
	already := host + "/absent@sha256:" + strings.Repeat("0", 64)
	edit(t, dir, manager, "example.com/proxy:v1", host+"/proxy")
	edit(t, dir, manager, "example.com/web:v2", host+"/web:v2")
	edit(t, dir, base, "proxy-aware", "disconnected")
	edit(t, dir, base, "  version: 0.0.0", "  relatedImages: [{name: own, image: '"+already+"'}]")
	options := olm.Options{Image: host + "/shop:v1.2.0", Version: "1.2.0", UseImageDigests: true}
	operator, proxy := push(t, options.Image, "amd64", "arm64"), push(t, host+"/proxy:latest")
	expectRefusal(t, dir, options, "the digest of "+host+"/web:v2 is not known")

	web := push(t, host+"/web:v2")
	bundle, csv := write(t, dir, options)
	expect(t, "warnings", bundle.Warnings, nil)
	pod := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec
	expect(t, "images",
		[]string{csv.Annotations["containerImage"], pod.InitContainers[0].Image, pod.Containers[0].Image, pod.Containers[1].Image, pod.Containers[1].Env[0].Value},
		[]string{operator, operator, proxy, operator, web})
	expect(t, "related images", csv.Spec.RelatedImages, []v1alpha1.RelatedImage{
		{Name: "own", Image: already}, {Name: "proxy", Image: proxy}, {Name: "manager", Image: operator}, {Name: "web-server", Image: web},
	})
	expect(t, "labels", csv.Labels, map[string]string{"operatorframework.io/arch.amd64": "supported", "operatorframework.io/arch.arm64": "supported"})

	pushed := push(t, host+"/shop-bundle:v1.2.0")
	_, _, err := olm.AddToCatalog(t.Context(), dir, olm.CatalogOptions{BundleImage: host + "/shop-bundle:v1.2.0", UseImageDigests: true})
	must(t, err)
	expect(t, "the bundle's image", readCatalog(t, dir)["olm.bundle shop.v1.2.0"].Image, pushed)
}
