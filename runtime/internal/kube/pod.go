package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Exec implements hosting.Cluster. It uses a WebSocket, or SPDY where the server
// or the operator's rights do not allow one.
func (s *Session) Exec(ctx context.Context, pod plugin.Ref, command hosting.Exec) (int, error) {
	if err := s.MayExec(); err != nil {
		return 0, err
	}
	path, err := objectPath(pod, "exec")
	if err != nil {
		return 0, err
	}
	query := nonEmpty("container", command.Container, "stdin", strconv.FormatBool(command.Stdin != nil),
		"stdout", strconv.FormatBool(command.Stdout != nil), "stderr", strconv.FormatBool(command.Stderr != nil))
	query["command"] = command.Command
	executor, err := s.client.executor(s.client.api.URL(path, query))
	if err != nil {
		return 0, err
	}
	s.Prompt()
	if s.options.Idle != nil {
		defer s.options.Idle()()
	}
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr})
	if exit, ok := errors.AsType[exec.CodeExitError](err); ok {
		return exit.Code, nil
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return 0, wire.Refusal(refusal.ErrStatus.Code, string(refusal.ErrStatus.Reason), refusal.ErrStatus.Message)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot run a command in %s: %w", pod, err)
	}
	return 0, nil
}

func (c *Client) executor(address *url.URL) (remotecommand.Executor, error) {
	websocket, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, address.String())
	if err != nil {
		return nil, err
	}
	spdy, err := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, address)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

// Log implements hosting.Cluster.
func (s *Session) Log(ctx context.Context, pod plugin.Ref, parameters map[string]string) ([]byte, error) {
	path, err := objectPath(pod, "log")
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, text := range parameters {
		query.Set(name, text)
	}
	var log []byte
	_, err = s.client.api.Do(ctx, wire.Request{Path: path, Query: query, Read: func(body io.Reader) (err error) {
		log, err = limit.ReadAll(ctx, body, limit.ProgramOutput)
		return err
	}})
	return log, err
}
