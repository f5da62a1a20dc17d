package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/kubelet"
)

const (
	nodeName       = "stand-in"
	standInManager = "stand-in"
	loopback       = "127.0.0.1"
	// commandsIn starts the name under which a snapshot lists a container's commands.
	commandsIn = "Commands in "
)

// A node stands in for a kubelet. It runs nothing: it notes each command that is
// sent to a Pod, and prints the answer that -exec gives for it, or leaves it to the
// volume. Logs are empty.
type node struct {
	*httptest.Server
	answers []string
	volume  volume

	mu       sync.Mutex
	commands map[string][]string
}

func startNode(ctx context.Context, api client.Client, answers []string) (*node, error) {
	for _, answer := range answers {
		if !strings.Contains(answer, "=>") {
			return nil, fmt.Errorf("-exec %s: want text=>output", answer)
		}
	}
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	if err := api.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	n := &node{answers: answers, commands: map[string][]string{}, volume: volume{files: map[string]string{}}}
	mux := http.NewServeMux()
	mux.HandleFunc(kubelet.LogsPath, func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc(kubelet.ExecPath, n.exec)
	n.Server = httptest.NewTLSServer(mux)
	object.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}}
	object.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(n.Listener.Addr().(*net.TCPAddr).Port)
	if err := api.Create(ctx, object); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *node) exec(w http.ResponseWriter, r *http.Request) {
	// A broken exchange fails the task that began it.
	_ = kubelet.ServeExec(w, r, func(command kubelet.Command) error {
		command, err := unwrap(command)
		if err != nil {
			return err
		}
		if !copyingCommand.MatchString(strings.Join(command.Arguments, " ")) {
			n.note(r.PathValue("pod")+"/"+r.PathValue("container"), fmt.Sprintf("%q", command.Arguments))
		}
		for _, answer := range n.answers {
			text, output, _ := strings.Cut(answer, "=>")
			if command.Stdout != nil && strings.Contains(strings.Join(command.Arguments, " "), text) {
				_, err := io.WriteString(command.Stdout, output+"\n")
				return err
			}
		}
		return n.volume.serve(command)
	})
}

func (n *node) note(container, command string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.commands[container], command) {
		n.commands[container] = append(n.commands[container], command)
	}
}

// addCommandsTo puts the commands so far into a snapshot, each once, in the order of
// their first use. Each container has its own order, as two runs may go on at once.
func (n *node) addCommandsTo(objects snapshot) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for container, commands := range n.commands {
		noted := fields{}
		for i, command := range commands {
			noted[fmt.Sprintf("[%d]", i)] = command
		}
		objects[commandsIn+container] = noted
	}
}
