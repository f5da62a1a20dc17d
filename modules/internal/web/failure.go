package web

import (
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
)

// An Unanswered error says, in Ansible's words, why no response came.
type Unanswered struct{ message string }

func (u *Unanswered) Error() string { return u.message }

// notOpened is for a request that was not sent, and broken for one whose connection then failed.
func notOpened(cause string) error {
	return &Unanswered{"Request failed: <urlopen error " + cause + ">"}
}

func broken(cause string) error { return &Unanswered{"Connection failure: " + cause} }

// unanswered words the causes that playbooks look for as Python does.
func unanswered(err error) error {
	if withheld, ok := errors.AsType[*hosting.Withheld](err); ok {
		return withheld
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	operation, _ := errors.AsType[*net.OpError](err)
	isRead := operation != nil && operation.Op == "read"
	switch {
	case errors.Is(err, io.EOF):
		return broken("Remote end closed connection without response")
	case isRead:
		return broken(Cause(err))
	}
	return notOpened(Cause(err))
}

// Cause is Python's account of an error of the network or of a file.
func Cause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "[Errno -2] Name or service not known"
		}
		return "[Errno -3] Temporary failure in name resolution"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		if file, ok := errors.AsType[*fs.PathError](err); ok {
			return program.Errno(errno) + ": '" + file.Path + "'"
		}
		return program.Errno(errno)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: " + err.Error()
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "[SSL: WRONG_VERSION_NUMBER] wrong version number: the server does not speak TLS"
	}
	if os.IsTimeout(err) || errors.Is(err, os.ErrDeadlineExceeded) {
		return "timed out"
	}
	return err.Error()
}
