//go:build ansible

package kubernetes_test

import "testing"

func TestPythonModulesRunInAPod(t *testing.T) { play(t, "connection_python.yml", startKubelet(t), nil) }
