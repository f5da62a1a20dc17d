package isolate

import (
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// ErrNoNetwork is a job's answer from any HTTP request.
var ErrNoNetwork = errors.New("the network is not used for rendering")

// Serve does the job with work and exits, if this process was started for it. Call it from an
// init function, so that it works in any program that embeds the modules.
func (j Job[In, Out]) Serve(work func(In) (Out, error)) {
	if len(os.Args) != 1 || os.Args[0] != j.Name {
		return
	}
	// These reach a whole process group. Whether the run may finish is its parent's choice.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	log.SetFlags(0)
	http.DefaultTransport = offline{}
	answers := os.Stdout
	os.Stdout = os.Stderr

	var asked request[In]
	if err := json.NewDecoder(os.Stdin).Decode(&asked); err != nil {
		log.Fatal(err)
	}
	before := memoryInUse()
	debug.SetMemoryLimit(int64(before + asked.Memory/4*3))
	go watch(before+asked.Memory, time.Duration(asked.Seconds)*time.Second)

	var answer response[Out]
	var err error
	if answer.Output, err = work(asked.Input); err != nil {
		answer = response[Out]{Error: err.Error()}
	}
	encoded, err := json.Marshal(answer)
	if err != nil {
		log.Fatal(err)
	}
	if len(encoded) > asked.Output {
		os.Exit(pastOutput)
	}
	if _, err := answers.Write(encoded); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, ErrNoNetwork }

// watch ends the process once it has passed a limit. Memory counts as soon as it is
// allocated, which is before it is touched; and waiting for a processor does not count.
func watch(memory int, processor time.Duration) {
	for range time.Tick(2 * time.Millisecond) {
		if memoryInUse() > memory {
			os.Exit(pastMemory)
		}
		var used syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it fails only for a wrong argument
		if time.Duration(used.Utime.Nano()+used.Stime.Nano()) > processor {
			os.Exit(pastSeconds)
		}
	}
}

func memoryInUse() int {
	samples := [...]metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples[:])
	return int(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
