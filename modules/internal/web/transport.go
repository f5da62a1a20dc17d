package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// transport makes connections for one exchange, and keeps none open after it.
func (c Client) transport() (*http.Transport, error) {
	config, err := c.tlsConfig()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: c.dialer(), TLSClientConfig: config, DisableKeepAlives: true, DisableCompression: true}
	if c.Args.Bool("use_proxy") && !c.Args.Bool("unix_socket") {
		setting := func(name string) string {
			return cmp.Or(program.Getenv(c.Env, name), program.Getenv(c.Env, strings.ToUpper(name)))
		}
		proxies := httpproxy.Config{HTTPProxy: setting("http_proxy"), HTTPSProxy: setting("https_proxy"), NoProxy: setting("no_proxy")}
		choose := proxies.ProxyFunc()
		transport.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	}
	return transport, nil
}

func (c Client) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: !c.Args.Bool("validate_certs")}
	authorities := c.Args.String("ca_path")
	// Go has read the process's own SSL_CERT_FILE.
	if ofTask := program.Getenv(c.Env, "SSL_CERT_FILE"); authorities == "" && ofTask != os.Getenv("SSL_CERT_FILE") {
		authorities = ofTask
	}
	if authorities != "" {
		data, err := os.ReadFile(files.Source(c.Scope, authorities))
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("%s holds no PEM certificate", authorities)
		}
	}
	if certificate := c.Args.String("client_cert"); certificate != "" {
		pair, err := tls.LoadX509KeyPair(files.Source(c.Scope, certificate), files.Source(c.Scope, cmp.Or(c.Args.String("client_key"), certificate)))
		if err != nil {
			return nil, fmt.Errorf("client_cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (c Client) dialer() func(ctx context.Context, network, address string) (net.Conn, error) {
	seconds, _ := value.AsFloat(c.Args.Dig("timeout"))
	dialer := net.Dialer{Timeout: time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))}
	var socket string
	if c.Args.Bool("unix_socket") {
		socket = files.Source(c.Scope, c.Args.String("unix_socket"))
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if socket != "" {
			network, address = "unix", socket
		}
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil || dialer.Timeout <= 0 {
			return conn, err
		}
		return impatientConn{Conn: conn, timeout: dialer.Timeout}, nil
	}
}

// An impatientConn fails after a silence, however long the whole exchange takes.
type impatientConn struct {
	net.Conn
	timeout time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // Read reports a closed connection.
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // Write reports a closed connection.
	return c.Conn.Write(p)
}
