package main

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/playbook-operator/playbook-operator/internal/kubelet"
)

var launched = regexp.MustCompile(`^set -- (.*); command -v "\$1" .*; exec "\$@"\n$`)

// unwrap returns the command that ours has a shell read from standard input, where
// Ansible sends it as arguments. A line that does more than start a program stays whole.
func unwrap(command kubelet.Command) (kubelet.Command, error) {
	if len(command.Arguments) != 3 || !strings.HasPrefix(command.Arguments[2], "IFS= read -r line;") || command.Stdin == nil {
		return command, nil
	}
	input := bufio.NewReader(command.Stdin)
	line, err := input.ReadString('\n')
	if err != nil {
		return command, fmt.Errorf("reading the command: %w", err)
	}
	command.Stdin, command.Arguments = input, []string{command.Arguments[0], "-c", line}
	if words := launched.FindStringSubmatch(line); words != nil {
		command.Arguments, err = shellquote.Split(strings.ReplaceAll(words[1], `'"$nl"'`, "\n"))
	}
	return command, err
}
