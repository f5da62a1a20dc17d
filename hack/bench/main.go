// Command bench measures playbook-operator beside its peers on test/workloads/webapp.
// Each trial has a control plane of its own. It needs Linux, for /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A contestant is one column of the table.
type contestant struct {
	name    string
	measure func(context.Context) (figures, error)
	trials  []figures
}

// figure returns the median of a row over the trials.
func (c *contestant) figure(row string) (float64, bool) {
	var values []float64
	for _, trial := range c.trials {
		if v, ok := trial[row]; ok {
			values = append(values, v)
		}
	}
	if values == nil {
		return 0, false
	}
	return median(values), true
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run() error {
	resources := flag.Int("resources", 1000, "resources to create")
	secrets := flag.Int("unrelated-secrets", 0, "Secrets of 10 KiB that belong to nobody")
	trials := flag.Int("trials", 3, "trials of each operator")
	watches := flag.String("watches", "", "in place of the usual columns, run the operator with each of the workload's watches `files`, with commas between")
	chart := flag.String("chart", "", "draw the results in this SVG `file`")
	operator := func(name, command string) *contestant {
		return &contestant{name: name, measure: func(ctx context.Context) (figures, error) {
			return measureOperator(ctx, command, *resources, *secrets)
		}}
	}
	bin, err := filepath.Abs("bin")
	if err != nil {
		return err
	}
	ours := strconv.Quote(bin+"/ansible-operator") + " run --metrics-bind-address=127.0.0.1:0 --health-probe-bind-address=127.0.0.1:0"
	var peers []*contestant
	flag.Func("peer", "also measure `name=command`, run in the workload's folder with KUBECONFIG set; may be repeated", func(peer string) error {
		name, command, ok := strings.Cut(peer, "=")
		if !ok {
			return errors.New("want name=command")
		}
		peers = append(peers, operator(name, command))
		return nil
	})
	flag.Parse()
	if *resources < 1 || *trials < 1 {
		return errors.New("-resources and -trials must be at least 1")
	}
	var contestants []*contestant
	for file := range strings.FieldsSeq(strings.ReplaceAll(*watches, ",", " ")) {
		contestants = append(contestants, operator(file, ours+" --watches-file="+strconv.Quote(file)))
	}
	if contestants == nil {
		contestants = []*contestant{operator("playbook-operator", ours), operator("hand-written Go", strconv.Quote(bin+"/handwritten"))}
		if exec.Command("ansible-doc", "--snippet", "operator_sdk.util.k8s_status", "kubernetes.core.k8s").Run() == nil {
			peers = append(peers, &contestant{name: "ansible-playbook", measure: measureAnsible})
		} else {
			fmt.Fprintln(os.Stderr, "Leaving out ansible-playbook: it, kubernetes.core or operator_sdk.util is not installed.")
		}
	}
	contestants = append(contestants, peers...)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for i := range *trials {
		for _, c := range contestants {
			fmt.Fprintf(os.Stderr, "Trial %d of %d: %s ", i+1, *trials, c.name)
			result, err := c.measure(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			fmt.Fprintf(os.Stderr, " %s a second, %s ms of CPU each\n", round(result[rate]), round(result[cpuPerResource]))
			c.trials = append(c.trials, result)
		}
	}
	fmt.Printf("\nMedians of %d trials, %d resources, %d unrelated Secrets:\n\n%s", *trials, *resources, *secrets, table(contestants))
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, []byte(drawChart(contestants)), 0o644)
}
