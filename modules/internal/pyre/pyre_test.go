package pyre

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

type run struct {
	Text                string
	Search, Match, Full []*string
	Sub                 string
}

func TestAgreesWithPython(t *testing.T) {
	recorded, err := os.ReadFile("testdata/python.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		var c struct {
			Pattern, Replacement string
			Error                bool
			Runs                 []run
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		re, err := Compile(c.Pattern, 0)
		if err == nil {
			_, _, err = re.Sub(c.Replacement, "", 0)
		}
		if (err != nil) != c.Error {
			t.Errorf("%q to %q: got error %v, want one: %v", c.Pattern, c.Replacement, err, c.Error)
			continue
		}
		for _, want := range c.Runs {
			if diff := cmp.Diff(want, apply(t, re, c.Replacement, want.Text)); diff != "" {
				t.Errorf("%q to %q (-Python +ours):\n%s", c.Pattern, c.Replacement, diff)
			}
		}
	}
}

func apply(t *testing.T, re *Regexp, replacement, text string) run {
	groups := func(m *Match, err error) (all []*string) {
		if err != nil {
			t.Errorf("%q on %q: %v", re.pattern, text, err)
		}
		for i := 0; m != nil && i <= re.Groups(); i++ {
			all = append(all, nil)
			if s, ok := m.Group(i); ok {
				all[i] = &s
			}
		}
		return all
	}
	sub, _, err := re.Sub(replacement, text, 0)
	if err != nil {
		t.Errorf("%q on %q: %v", re.pattern, text, err)
	}
	return run{text, groups(re.Search(text)), groups(re.Match(text)), groups(re.FullMatch(text)), sub}
}

func TestRunawayMatchNamesTheLimitAndNotTheText(t *testing.T) {
	re, err := Compile(`^(\w+\s?)*\1$`, 0)
	if err != nil {
		t.Fatal(err)
	}
	_, err = re.Search(strings.Repeat("hunter2", 12) + "!")
	var exceeded *limit.Error
	if !errors.As(err, &exceeded) || exceeded.Limit != limit.RegexpMillis || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want the regexp-millis limit", err)
	}
}

// A stopped process stands for one to which a busy machine gives no processor.
func TestTimeWithoutAProcessorDoesNotCount(t *testing.T) {
	re, err := Compile(`(\w+)\s\1`, 0)
	if err != nil {
		t.Fatal(err)
	}
	// The second text has many quick matches, and the first only one that takes longer.
	for _, text := range []string{strings.Repeat("a", 500) + " b b", strings.Repeat("a a ", 20_000)} {
		pause := exec.Command("sh", "-c", fmt.Sprintf("sleep 0.1; kill -STOP %d; sleep 1.3; kill -CONT %[1]d", os.Getpid()))
		ended := make(chan error, 1)
		go func() { ended <- pause.Run() }()
		for len(ended) == 0 {
			if _, err := re.FindAll(text); err != nil {
				t.Fatal(err)
			}
		}
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	for i := range 3 * cachedPatterns {
		if _, err := Compile(strconv.Itoa(i), 0); err != nil {
			t.Fatal(err)
		}
	}
	if len(cache.compiled) > cachedPatterns {
		t.Errorf("the cache holds %d patterns", len(cache.compiled))
	}
}
