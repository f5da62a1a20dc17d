package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// An Election lets several replicas agree on the one that runs playbooks.
type Election struct {
	// ID and Namespace name the Lease. They default to OPERATOR_NAME and to the Pod's namespace.
	ID, Namespace                string
	LeaseDuration, RenewDeadline time.Duration
}

// name is what the operator's Deployment calls it, or "". e may be nil.
func (e *Election) name() string {
	if e == nil {
		return os.Getenv("OPERATOR_NAME")
	}
	return cmp.Or(e.ID, os.Getenv("OPERATOR_NAME"))
}

// A lease is a Lease lock that knows until when it is surely ours.
//
// The manager takes up to twice the renew deadline to report a lost lease, and a
// process that was suspended does not know of it at all. A standby may have taken
// over by then, so each write checks the clock.
type lease struct {
	resourcelock.Interface
	election Election
	until    atomic.Pointer[time.Time]
}

var errNotLeader = errors.New("this replica's lease has run out, so it writes nothing")

func newLease(config *rest.Config, election Election) (*lease, error) {
	name := election.name()
	if name == "" {
		return nil, errors.New("leader election needs a name for its Lease; add --leader-election-id")
	}
	namespace := election.Namespace
	if namespace == "" {
		own, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
		if err != nil {
			return nil, errors.New("outside a Pod, leader election needs a namespace for its Lease; add --leader-election-namespace")
		}
		namespace = strings.TrimSpace(string(own))
	}
	if election.RenewDeadline <= 0 || election.LeaseDuration <= election.RenewDeadline {
		return nil, fmt.Errorf("a lease of %s cannot be renewed within %s; make --leader-elect-lease-duration longer than --leader-elect-renew-deadline",
			election.LeaseDuration, election.RenewDeadline)
	}
	config = rest.CopyConfig(config)
	config.Timeout = max(election.RenewDeadline/2, time.Second) // one hung request must not cost the lease
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // only a courtesy to whoever reads the Lease
	return &lease{election: election, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + uuid.NewString()},
	}}, nil
}

func (l *lease) configure(options *manager.Options) {
	options.LeaderElection = true
	options.LeaderElectionID = l.Describe()
	options.LeaderElectionResourceLockInterface = l
	options.LeaderElectionReleaseOnCancel = true
	options.LeaseDuration = &l.election.LeaseDuration
	options.RenewDeadline = &l.election.RenewDeadline
	options.RetryPeriod = new(min(2*time.Second, l.election.RenewDeadline/5))
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lease) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	if record.HolderIdentity != l.Identity() {
		l.until.Store(nil)
		return send(ctx, record)
	}
	// Halfway between giving up and being replaced leaves time for a write in flight.
	until := time.Now().Add((l.election.RenewDeadline + l.election.LeaseDuration) / 2)
	err := send(ctx, record)
	if err == nil {
		l.until.Store(&until)
	}
	return err
}

// fence returns a transport that writes only while the lease is ours.
func (l *lease) fence(next http.RoundTripper) http.RoundTripper { return fenced{next, l} }

type fenced struct {
	next  http.RoundTripper
	lease *lease
}

func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if until := f.lease.until.Load(); request.Method != http.MethodGet && (until == nil || time.Now().After(*until)) {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errNotLeader
	}
	return f.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connection underneath.
func (f fenced) WrappedRoundTripper() http.RoundTripper { return f.next }

// leaseLost is the manager's error, which has no type.
const leaseLost = "leader election lost"

// cleanStop drops the error that the manager logs when it gives the Lease up on
// purpose. A lease that is really lost is returned from its Start, and not logged.
type cleanStop struct{ slog.Handler }

func (h cleanStop) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if err, ok := attr.Value.Any().(error); ok && err.Error() == leaseLost {
			return nil
		}
	}
	return h.Handler.Handle(ctx, record)
}

func (h cleanStop) WithAttrs(attrs []slog.Attr) slog.Handler {
	return cleanStop{h.Handler.WithAttrs(attrs)}
}
