// Package controlplane runs a real etcd and kube-apiserver on loopback, for the
// tests, the demo and the benchmark. There is no kubelet, so Pods never start.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// A Plane is a running control plane.
type Plane struct {
	// Config and Kubeconfig, a path, give an administrator's access.
	Config     *rest.Config
	Kubeconfig string
	// Assets is the folder of the programs, kubectl among them.
	Assets string

	environment *envtest.Environment
	scratch     string

	mu          sync.Mutex
	controllers map[string]*exec.Cmd
}

// Root returns the project's top folder: the one with go.mod, at or above where the process started.
func Root() string { return root }

var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return "."
}()

// Start starts a control plane, fetching its programs if need be.
func Start() (*Plane, error) { return StartWith(Options{}) }

// Options change a control plane.
type Options struct {
	// Data is a folder for etcd's data that outlives the plane, so that a later
	// one can go on from it.
	Data string
	// NoWebhooks keeps the API server from calling admission webhooks, whose
	// Services have no containers behind them.
	NoWebhooks bool
}

// StartWith is Start with options.
func StartWith(options Options) (*Plane, error) {
	find := exec.Command(filepath.Join(Root(), "hack", "control-plane-assets.sh"))
	find.Stderr = os.Stderr
	assets, err := find.Output()
	if err != nil {
		return nil, fmt.Errorf("finding etcd and kube-apiserver: %w; set KUBEBUILDER_ASSETS to a folder that has them", err)
	}
	scratch, err := os.MkdirTemp("", "control-plane-")
	if err != nil {
		return nil, err
	}
	p := &Plane{
		Assets:      strings.TrimSpace(string(assets)),
		Kubeconfig:  filepath.Join(scratch, "kubeconfig"),
		scratch:     scratch,
		controllers: map[string]*exec.Cmd{},
	}
	if err := p.start(options); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the control plane: %w", err), p.Stop())
	}
	return p, nil
}

func (p *Plane) start(options Options) (err error) {
	log.SetLogger(logr.Discard())
	p.environment = &envtest.Environment{
		BinaryAssetsDirectory:    p.Assets,
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	p.environment.ControlPlane.Etcd = &envtest.Etcd{DataDir: options.Data}
	if options.NoWebhooks {
		p.environment.ControlPlane.GetAPIServer().Configure().
			Set("disable-admission-plugins", "ServiceAccount", "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook")
	}
	p.environment.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.0.0.0/16").
		Set("shutdown-watch-termination-grace-period", "1s")
	if p.Config, err = p.environment.Start(); err != nil {
		return err
	}
	p.Config.QPS = -1
	return os.WriteFile(p.Kubeconfig, p.environment.KubeConfig, 0o600)
}

// Stop ends every program and removes their data.
func (p *Plane) Stop() error {
	p.stopControllers()
	return errors.Join(p.environment.Stop(), os.RemoveAll(p.scratch))
}

func (p *Plane) stopControllers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, manager := range p.controllers {
		_ = manager.Process.Kill()
		_ = manager.Wait() // reports the kill
	}
	clear(p.controllers)
}

// RestartAPIServer stops the API server, and starts it again at the same
// address with the same data.
func (p *Plane) RestartAPIServer() error { return p.withoutAPIServer(func() error { return nil }) }

// Backup copies etcd's data. restore takes the cluster back to that copy,
// resource versions included, and ends its controllers. Each restarts the API server.
func (p *Plane) Backup() (restore func() error, err error) {
	backup, err := os.MkdirTemp(p.scratch, "etcd-")
	if err != nil {
		return nil, err
	}
	etcd := p.environment.ControlPlane.Etcd
	// Stopping etcd may remove its folder, so that is copied while etcd runs with no client.
	err = p.withoutAPIServer(func() error { return os.CopyFS(backup, os.DirFS(etcd.DataDir)) })
	return func() error {
		p.stopControllers()
		return p.withoutAPIServer(func() error {
			if err := etcd.Stop(); err != nil {
				return err
			}
			etcd.DataDir = backup
			return etcd.Start()
		})
	}, err
}

func (p *Plane) withoutAPIServer(do func() error) error {
	server := p.environment.ControlPlane.GetAPIServer()
	// Stopping removes the certificates, and clients trust only these.
	saved := filepath.Join(p.scratch, "certificates")
	if server.CertDir != saved {
		if err := os.CopyFS(saved, os.DirFS(server.CertDir)); err != nil {
			return err
		}
	}
	if err := server.Stop(); err != nil {
		return err
	}
	server.CertDir = saved
	return errors.Join(do(), server.Start())
}

// ErrNoControllerManager says that the assets lack kube-controller-manager, as
// setup-envtest's do.
var ErrNoControllerManager = errors.New("kube-controller-manager is not installed; put micromamba on the PATH, or the program in KUBEBUILDER_ASSETS")

// StartControllers runs the named controllers of kube-controller-manager, such
// as "garbagecollector" and "namespace", until the plane stops.
func (p *Plane) StartControllers(names ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	list := strings.Join(names, ",")
	if p.controllers[list] != nil {
		return nil
	}
	program := filepath.Join(p.Assets, "kube-controller-manager")
	if _, err := os.Stat(program); err != nil {
		return ErrNoControllerManager
	}
	manager := exec.Command(program, "--kubeconfig="+p.Kubeconfig, "--controllers="+list, "--leader-elect=false", "--secure-port=0")
	if err := manager.Start(); err != nil {
		return err
	}
	p.controllers[list] = manager
	return nil
}

// Kubectl runs kubectl as the administrator, and returns what it printed.
func (p *Plane) Kubectl(ctx context.Context, arguments ...string) (string, error) {
	flags := []string{"--kubeconfig=" + p.Kubeconfig, "--cache-dir=" + filepath.Join(p.scratch, "kubectl")}
	output, err := exec.CommandContext(ctx, filepath.Join(p.Assets, "kubectl"), append(flags, arguments...)...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("kubectl %s: %s", strings.Join(arguments, " "), failure.Stderr)
	}
	return string(output), err
}
