package wire

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const longestRefusal = 1 << 20

// unreachableError is a request that got no answer.
type unreachableError struct {
	server string
	cause  error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("cannot reach the Kubernetes API server at %s: %v; check that the cluster is up and that KUBECONFIG names it", e.server, e.cause)
}

func (e *unreachableError) Unwrap() error { return e.cause }

func (c *Client) unreachable(cause error) error {
	return &unreachableError{server: c.base.Redacted(), cause: cause}
}

// malformedPatch has the words of the mistakes that the server reports as its own failure.
var malformedPatch = []string{"merge key", "typed patch object"}

// classify says whether a failure may pass, and whether the server may have
// done what was asked in spite of it.
func classify(err error) (transient, mayHaveActed bool) {
	switch plugin.StatusCode(err) {
	case http.StatusTooManyRequests:
		return true, false
	case http.StatusInternalServerError:
		malformed := slices.ContainsFunc(malformedPatch, func(words string) bool { return strings.Contains(err.Error(), words) })
		return !malformed, !malformed
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true, true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false, false
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return !failure.Timeout(), false
	}
	_, unanswered := errors.AsType[*unreachableError](err)
	return unanswered, unanswered
}

// Refusal returns the error that a server gives by answering with such a Status.
func Refusal(code int32, reason, message string) *hosting.APIError {
	body, _ := json.Marshal(metav1.Status{ // a Status always encodes
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   metav1.StatusFailure, Message: message, Reason: metav1.StatusReason(reason), Code: code,
	})
	return &hosting.APIError{Code: int(code), Reason: reason, Message: message, Body: body}
}

func refusalOf(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, longestRefusal)) // the code alone says enough
	err := StatusError(response.StatusCode, body)
	if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
		return &busyError{err, time.Duration(min(seconds, 60)) * time.Second}
	}
	return err
}

// busyError is a refusal that says when to come back.
type busyError struct {
	error
	pause time.Duration
}

func (e *busyError) Unwrap() error { return e.error }

// RetryAfter returns the pause that the server asked for with a refusal, or 0.
func RetryAfter(err error) time.Duration {
	if busy, ok := errors.AsType[*busyError](err); ok {
		return busy.pause
	}
	return 0
}

// StatusError returns the error for a refusal's code and body, with a cure
// where one is known.
func StatusError(code int, body []byte) error {
	refusal := &hosting.APIError{Code: code, Reason: rawjson.String(body, "reason"), Message: rawjson.String(body, "message"), Body: body}
	if refusal.Message == "" {
		refusal.Message = strings.TrimSpace(fmt.Sprintf("the API server answered %d %s %.200s", code, http.StatusText(code), body))
	}
	switch {
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%w: the API server does not accept these credentials; renew the kubeconfig or the token", refusal)
	case code == http.StatusForbidden && strings.Contains(refusal.Message, `" cannot `):
		return fmt.Errorf("%w; grant that in a Role or ClusterRole bound to this user", refusal)
	}
	return refusal
}

// IsUnserved tells a 404 for a kind that is not served from one for a missing
// object, which names the object.
func IsUnserved(err error) bool {
	refusal, ok := errors.AsType[*hosting.APIError](err)
	return ok && refusal.Code == http.StatusNotFound && rawjson.Dig(refusal.Body, "details", "name") == nil
}

// IsTransient reports whether a failure may pass by itself.
func IsTransient(err error) bool {
	transient, _ := classify(err)
	return transient
}
