package hosting

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Cluster is a plugin.Cluster with all else that the Kubernetes modules need.
type Cluster interface {
	plugin.Cluster

	// KindOf is Resolve for an object that is about to be written.
	KindOf(ctx context.Context, object *value.Map) (*plugin.Kind, error)
	// Groups names the registered API groups, less the core group.
	Groups(ctx context.Context) ([]string, error)
	// Kinds lists everything that is served. An API version whose kinds cannot be
	// learned, because its server is down, has one Kind with neither name nor verbs.
	Kinds(ctx context.Context) ([]*plugin.Kind, error)
	// Server describes the API server and the connection to it.
	Server(ctx context.Context) (*Server, error)
	// ProbablyAbsent reports, without a request for the object, that a watch has
	// not seen it. A caller may then try Create before Get; a playbook must not be told.
	ProbablyAbsent(ctx context.Context, ref plugin.Ref) bool
	// NothingToDelete is ProbablyAbsent where that is good enough for a task that wants the object gone.
	NothingToDelete(ctx context.Context, ref plugin.Ref) bool
	// Exec runs a command in a Pod, and returns its exit code.
	Exec(ctx context.Context, pod plugin.Ref, exec Exec) (int, error)
	// Log reads a Pod's log. parameters are the API's, such as container and tailLines.
	Log(ctx context.Context, pod plugin.Ref, parameters map[string]string) ([]byte, error)
	// Dial returns the cluster that a task's connection arguments name.
	Dial(ctx context.Context, connection Connection) (Cluster, error)
}

// Exec is a command to run in a Pod. Nil streams are not attached.
type Exec struct {
	Container string
	Command   []string
	// Authored says that Command is as the task gave it, and no device of a module's.
	Authored bool
	// Purpose is what to show in place of a Command that only launches what Stdin holds.
	Purpose        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Server describes an API server and the connection to it.
type Server struct {
	// Version is the answer to /version.
	Version    *value.Map
	Connection Connection
}

// A Connection says how to reach a cluster. Empty fields keep the run's own settings.
type Connection struct {
	// Kubeconfig is a path, and KubeconfigData a kubeconfig's contents.
	Kubeconfig     string
	KubeconfigData []byte
	Context        string

	Host, Token        string
	Username, Password string
	// CAFile, CertFile and KeyFile are paths.
	CAFile, CertFile, KeyFile string
	Insecure                  bool

	Proxy, NoProxy    string
	ProxyHeaders      http.Header
	ImpersonateUser   string
	ImpersonateGroups []string
}

// An APIError is the API server's refusal of a request.
type APIError struct {
	// Code is the HTTP status.
	Code int
	// Reason and Message are those of the Status in Body.
	Reason, Message string
	Body            []byte
}

func (e *APIError) Error() string { return e.Message }

// Codes returns the parts of the Status that playbooks look for in msg, spelled
// as the API server spells them.
func (e *APIError) Codes() string {
	var status struct {
		Details struct{ Causes []struct{ Reason string } }
	}
	_ = json.Unmarshal(e.Body, &status) // A body that is no Status has no causes.
	var causes []string
	for _, cause := range status.Details.Causes {
		if quoted := fmt.Sprintf("%q", cause.Reason); cause.Reason != "" && !slices.Contains(causes, quoted) {
			causes = append(causes, quoted)
		}
	}
	if causes == nil {
		return fmt.Sprintf(`{"reason":%q,"code":%d}`, e.Reason, e.Code)
	}
	return fmt.Sprintf(`{"reason":%q,"causes":[%s],"code":%d}`, e.Reason, strings.Join(causes, ","), e.Code)
}

// Summary names the refusal, and quotes nothing of the request.
func (e *APIError) Summary() string {
	return fmt.Sprintf("the API server answered %d %s", e.Code, http.StatusText(e.Code))
}

// HTTPStatus is for plugin.StatusCode.
func (e *APIError) HTTPStatus() int { return e.Code }
