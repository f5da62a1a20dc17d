package charts_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// BenchmarkUnused measures what an operator that renders nothing pays for this package:
// its start-up and its resident memory, less those of the same program built without.
func BenchmarkUnused(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	b.Run("ansible-operator", func(b *testing.B) { measureUnused(b, "-tags=slim") })
	b.Run("playbook-operator", func(b *testing.B) { measureUnused(b) })
}

func measureUnused(b *testing.B, flags ...string) {
	with, without := build(b, nil, flags), build(b, emptyPackage(b), flags)
	var millis, mebibytes []float64
	for b.Loop() {
		timeWith, memoryWith := start(b, with)
		timeWithout, memoryWithout := start(b, without)
		millis = append(millis, (timeWith-timeWithout).Seconds()*1000)
		mebibytes = append(mebibytes, memoryWith-memoryWithout)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(millis), "extra-ms")
	b.ReportMetric(median(mebibytes), "extra-MiB")
}

// BenchmarkRender renders the example's chart, with the start of its process.
func BenchmarkRender(b *testing.B) {
	chart, err := filepath.Abs("../../../examples/chart/charts/site")
	if err != nil {
		b.Fatal(err)
	}
	files := map[string]string{"play.yml": playbook + "- helm_template: {chart_ref: " + chart + "}"}
	for b.Loop() {
		if output, err := play(b, b.Context(), files); err != nil {
			b.Fatal(err, output)
		}
	}
}

// emptyPackage returns an overlay for go build in which this package registers nothing.
func emptyPackage(b *testing.B) map[string]string {
	here, _ := os.Getwd()
	sources, _ := filepath.Glob(filepath.Join(here, "*.go"))
	overlay := map[string]string{}
	for _, source := range sources {
		overlay[source] = ""
	}
	overlay[filepath.Join(here, "charts.go")] = filepath.Join(write(b, map[string]string{"charts.go": "package charts\nfunc Register(any) {}\n"}), "charts.go")
	return overlay
}

func build(b *testing.B, overlay map[string]string, flags []string) string {
	settings, _ := json.Marshal(map[string]any{"Replace": overlay})
	dir := write(b, map[string]string{"overlay.json": string(settings)})
	binary := filepath.Join(dir, "playbook-operator")
	flags = append(flags, "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, "../../../cmd/playbook-operator")
	command := exec.Command("go", append([]string{"build"}, flags...)...)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

var peakMemory = regexp.MustCompile(`VmHWM:\D+(\d+) kB`)

// start returns the processor time and the most resident memory, in MiB, of an operator that gets as
// far as its watches file. That is a pipe, which holds it there until it has been measured.
func start(b *testing.B, binary string) (time.Duration, float64) {
	command := exec.Command(binary, "run")
	command.Dir = b.TempDir()
	watches := filepath.Join(command.Dir, "watches.yaml")
	if err := errors.Join(syscall.Mkfifo(watches, 0o600), command.Start()); err != nil {
		b.Fatal(err)
	}
	pipe, err := os.OpenFile(watches, os.O_WRONLY, 0)
	status, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(command.Process.Pid), "status"))
	_, _, _ = command.Process.Kill(), command.Wait(), pipe.Close()
	found := peakMemory.FindSubmatch(status)
	if err != nil || found == nil {
		b.Fatalf("%v\n%s", err, status)
	}
	kibibytes, _ := strconv.ParseFloat(string(found[1]), 64)
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime(), kibibytes / 1024
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
