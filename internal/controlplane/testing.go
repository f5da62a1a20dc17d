package controlplane

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

var (
	shared      *Plane
	startShared = sync.OnceValue(func() (err error) {
		shared, err = Start()
		return err
	})
)

// ForTest returns the control plane that a package's tests share, starting it on
// first use. The package's TestMain must call Main.
func ForTest(t testing.TB) *Plane {
	t.Helper()
	if err := startShared(); err != nil {
		t.Fatal(err)
	}
	return shared
}

// Main runs a package's tests, stops their control plane and exits.
func Main(m interface{ Run() int }) {
	code := m.Run()
	if shared != nil {
		if err := shared.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping the control plane:", err)
		}
	}
	os.Exit(code)
}
