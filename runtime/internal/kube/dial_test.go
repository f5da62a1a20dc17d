package kube_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
)

func TestDial(t *testing.T) {
	w := newWorld(t)
	o := w.startOperator()
	limited, _ := w.limitedUser()
	kubeconfig, err := os.ReadFile(w.plane.Kubeconfig)
	w.ok(err)
	owner := o.newOwner("Widget", "a")
	o.run(owner, func(s *kube.Session) {
		for name, c := range map[string]struct {
			connection hosting.Connection
			want       string
		}{
			"same":         {hosting.Connection{Insecure: true}, referenceTo(owner)},
			"authority":    {hosting.Connection{CAFile: "absent", NoProxy: "example.com"}, referenceTo(owner)},
			"file":         {hosting.Connection{Kubeconfig: w.plane.Kubeconfig}, unmarked},
			"data":         {hosting.Connection{KubeconfigData: kubeconfig}, unmarked},
			"token":        {hosting.Connection{Host: limited.Host, Token: limited.BearerToken, Insecure: true}, `:limited" cannot create`},
			"impersonated": {hosting.Connection{ImpersonateUser: "jo"}, `"jo" cannot create`},
			"context":      {hosting.Connection{Kubeconfig: w.plane.Kubeconfig, Context: "absent"}, "absent"},
			"missing":      {hosting.Connection{Kubeconfig: filepath.Join(t.TempDir(), "none")}, "does not exist"},
			"garbage":      {hosting.Connection{KubeconfigData: []byte("[")}, "invalid"},
		} {
			ref := w.ref("ConfigMap", name)
			cluster, err := s.Dial(t.Context(), c.connection)
			if err == nil {
				_, err = cluster.Create(t.Context(), ref, w.yaml(configMap(name, "")), plain)
			}
			if err == nil {
				w.equal(name, w.marks(ref), c.want)
			} else if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s", name, err, c.want)
			}
		}
	})
}

func TestOperatorsTokenStaysWithItsCluster(t *testing.T) {
	w := newWorld(t)
	other := httptest.NewTLSServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		_, _ = writer.Write([]byte(`{"heard":"` + request.Header.Get("Authorization") + `"}`))
	}))
	defer other.Close()
	limited, _ := w.limitedUser()
	s := w.connect(limited, kube.Options{}).client.Session(kube.SessionOptions{Owner: &kube.Owner{Ref: w.ref("ConfigMap", "a")}})
	cluster, err := s.Dial(t.Context(), hosting.Connection{Host: other.URL, Insecure: true})
	w.ok(err)
	server, err := cluster.Server(t.Context())
	w.ok(err)
	w.equal("credentials sent", server.Version.String("heard"), "")
}

func TestProxyHeadersReachTheProxy(t *testing.T) {
	w := newWorld(t)
	heard := make(chan http.Header, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		select {
		case heard <- request.Header:
		default:
		}
		writer.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	headers := http.Header{"User-Agent": {"shop"}, "Authorization": {"Basic YTpi"}, "Proxy-Authorization": {"Basic Yzpk"}}
	s := w.connect(w.plane.Config, kube.Options{}).client.Session(kube.SessionOptions{})
	cluster, err := s.Dial(t.Context(), hosting.Connection{Host: "https://cluster.invalid", Proxy: proxy.URL, ProxyHeaders: headers})
	w.ok(err)
	if _, err := cluster.Server(t.Context()); err == nil {
		t.Fatal("the proxy's refusal was not reported")
	}
	got := <-heard
	for name := range headers {
		w.equal(name, got.Get(name), headers.Get(name))
	}
}

func TestDialWithoutADefaultCluster(t *testing.T) {
	w := newWorld(t)
	client := kube.NewStandalone(filepath.Join(t.TempDir(), "absent"), kube.Options{})
	defer client.Close()
	s := client.Client().Session(kube.SessionOptions{})
	if _, err := s.Resolve(t.Context(), "v1", "ConfigMap"); err == nil || !strings.Contains(err.Error(), "absent does not exist") {
		t.Errorf("got %v", err)
	}
	cluster, err := s.Dial(t.Context(), hosting.Connection{Kubeconfig: w.plane.Kubeconfig})
	w.ok(err)
	w.must(cluster.Get(t.Context(), w.ref("Namespace", w.namespace)))
}

func TestUnreachableCluster(t *testing.T) {
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	client, err := kube.Connect(&rest.Config{Host: stopped.URL}, kube.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_, err = client.Session(kube.SessionOptions{}).Resolve(t.Context(), "v1", "ConfigMap")
	if err == nil || !strings.HasPrefix(err.Error(), "cannot reach the Kubernetes API server at "+stopped.URL) || !strings.Contains(err.Error(), "KUBECONFIG") {
		t.Errorf("got %v", err)
	}
}

func TestLoadConfig(t *testing.T) {
	folder := t.TempDir()
	write := func(name string) string {
		text := "{clusters: [{name: c, cluster: {server: 'https://" + name + ".invalid'}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}"
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(folder, name)
	}
	expect := func(path, want string) {
		t.Helper()
		if config, err := kube.LoadConfig(path); err != nil && !strings.Contains(err.Error(), want) || err == nil && config.Host != want {
			t.Errorf("got %v, %v; want %s", config, err, want)
		}
	}
	t.Setenv("K8S_AUTH_KUBECONFIG", "")
	t.Setenv("KUBECONFIG", filepath.Join(folder, "absent"))
	expect("", "absent does not exist")
	t.Setenv("KUBECONFIG", filepath.Join(folder, "absent")+string(os.PathListSeparator)+write("listed"))
	expect("", "https://listed.invalid")
	t.Setenv("K8S_AUTH_KUBECONFIG", write("ansible"))
	expect("", "https://listed.invalid")
	expect(write("given"), "https://given.invalid")
	expect(os.DevNull, "names no cluster")
}
