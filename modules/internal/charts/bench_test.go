package charts_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

// BenchmarkUnused measures what a program that renders nothing pays for this package:
// its start-up and its resident memory, less those of the same program built without.
func BenchmarkUnused(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	with, without := build(b, nil), build(b, emptyPackage(b))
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

func build(b *testing.B, overlay map[string]string) string {
	settings, _ := json.Marshal(map[string]any{"Replace": overlay})
	dir := write(b, map[string]string{"overlay.json": string(settings)})
	binary := filepath.Join(dir, "playbook-operator")
	command := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, "../../../cmd/playbook-operator")
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

var peakMemory = regexp.MustCompile(`VmHWM:\D+(\d+) kB`)

// start returns the processor time and the most resident memory, in MiB, of a command that does next to nothing.
// The command reads that itself, since the kernel's figure for a child starts at its parent's.
func start(b *testing.B, binary string) (time.Duration, float64) {
	command := exec.Command(binary, "eval", "{{ lookup('file', '/proc/self/status') }}")
	command.Dir = filepath.Dir(binary)
	output, err := command.CombinedOutput()
	found := peakMemory.FindSubmatch(output)
	if err != nil || found == nil {
		b.Fatalf("%v\n%s", err, output)
	}
	kibibytes, _ := strconv.ParseFloat(string(found[1]), 64)
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime(), kibibytes / 1024
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
