package main

import (
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

func init() { scriptCommands["terminal"] = terminal }

// terminal is `terminal PROGRAM ARGUMENTS...`: exec, with a terminal for both outputs. What it shows becomes stdout.
func terminal(ts *testscript.TestScript, _ bool, arguments []string) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	ts.Check(err)
	defer func() { _ = screen.Close() }()
	ts.Check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	ts.Check(err)
	line, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	ts.Check(err)

	command := exec.Command(arguments[0], arguments[1:]...)
	command.Dir, command.Stdout, command.Stderr = ts.MkAbs("."), line, line
	for _, name := range []string{"PATH", "HOME", "TERM", "NO_COLOR"} {
		command.Env = append(command.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(command.Start())
	ts.Check(line.Close())
	_, _ = io.Copy(ts.Stdout(), screen) // it ends with an error, when the program closes its side
	ts.Check(command.Wait())
}
