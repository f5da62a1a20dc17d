package operatortest

import "github.com/playbook-operator/playbook-operator/internal/kubelet"

// ReportReady plays the kubelet and the workload controllers once, in every
// namespace. So it is for tests that take turns.
func (s *Sandbox) ReportReady() {
	s.t.Helper()
	must(s.t, kubelet.ReportReady(s.t.Context(), s.Client))
}
