// Package testsuite runs an author's tests of an operator: steps in YAML, between which
// package preview runs the operator until it is at rest. docs/testing.md describes the format.
//
//	file.go, reader.go  a file becomes tests, or an error with its line
//	answers.go          what programs, Pods and servers say
//	run.go              a test's steps and their actions
//	expect.go           what must hold after a step
//	target.go, match.go naming objects, and comparing them by the fields that matter
//	coverage.go         the tasks that no test has reached
//	junit.go            the results for a CI system
package testsuite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/preview"
)

// DefaultFolder holds a project's tests.
const DefaultFolder = "tests"

// A Suite runs tests, one at a time.
type Suite struct {
	// Dir is the project's folder, at which paths start.
	Dir string
	// NewPreview returns the cluster for one test, which writes its notes to notes.
	NewPreview func(apiGroups []string, notes io.Writer) (*preview.Preview, error)
	// IsReal says that they are all one real cluster.
	IsReal bool
	// Update writes snapshots before it compares them.
	Update bool
	// Output receives each result. With Verbose it gets notes as they come, and otherwise only those of a failed test.
	Output         io.Writer
	Verbose, Color bool

	// Results and Reached are filled in by Run.
	Results []Result
	Reached map[engine.Position]bool

	updated          map[string]bool
	skippedSnapshots int
}

// A Result is how one test has ended, or why its file holds none.
type Result struct {
	File, Name string
	Duration   time.Duration
	// Failure is empty if it has passed or was skipped. Skipped says why it was not run.
	Failure, Skipped string
}

func (s *Suite) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// Files returns the test files among paths, which are files or folders.
func (s *Suite) Files(paths []string) (files []string, err error) {
	for _, path := range paths {
		_, err := os.ReadDir(s.abs(path))
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("there is no %s; a test is a YAML file in the folder %s, as 'playbook-operator test --help' shows", path, DefaultFolder)
		} else if err != nil {
			files = append(files, filepath.Clean(path))
			continue
		}
		found, err := s.filesIn(path)
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no test; a test is a YAML file, as 'playbook-operator test --help' shows", path)
		}
		files = append(files, found...)
	}
	return files, nil
}

// hasSteps tells a test from the manifests and snapshots that it uses, even if it does not parse.
var hasSteps = regexp.MustCompile(`(?m)^\x{feff}?(--- +)?(\{ *)?["']?\bsteps["']? *:`)

// filesIn returns the YAML files of a folder, and those with steps in the folders below.
func (s *Suite) filesIn(folder string) (files []string, err error) {
	tree := os.DirFS(s.abs(folder))
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		isHidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))):
			return nil
		}
		// One that cannot be read is reported when its turn comes.
		if text, err := fs.ReadFile(tree, path); err != nil || !strings.Contains(path, "/") || hasSteps.Match(text) {
			files = append(files, filepath.Join(folder, path))
		}
		return nil
	})
	return files, err
}

// Run runs the tests in files, and returns how many have failed and how many were skipped.
func (s *Suite) Run(ctx context.Context, files []string) (failed, skipped int) {
	s.Reached, s.updated = map[engine.Position]bool{}, map[string]bool{}
	for _, file := range files {
		s.runFile(ctx, file)
	}
	for _, result := range s.Results {
		if result.Failure != "" {
			failed++
		} else if result.Skipped != "" {
			skipped++
		}
	}
	if s.skippedSnapshots > 0 {
		s.printf("\nSnapshots are compared only in memory, so %d were not.\n", s.skippedSnapshots)
	}
	return failed, skipped
}

func (s *Suite) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Output, format, args...) // a broken pipe must not stop the cleaning up
}

func (s *Suite) runFile(ctx context.Context, file string) {
	// In memory it is always the same, for the sake of snapshots. It is not "default", so that a role which says so is caught.
	namespace := func(int) string { return "testing" }
	if suffix := strings.ToLower(rand.Text()[:6]); s.IsReal {
		namespace = func(index int) string { return fmt.Sprintf("testing-%s%d", suffix, index) }
	}
	content, err := os.ReadFile(s.abs(file))
	var tests []*test
	if err == nil {
		tests, err = parse(file, content, namespace)
	}
	if err != nil {
		s.report(Result{File: file, Name: file, Failure: err.Error()})
	}
	for i, t := range tests {
		if ctx.Err() != nil {
			return
		}
		result, start := Result{File: file, Name: file}, time.Now()
		if len(tests) > 1 {
			result.Name = t.at
		}
		if t.name != "" {
			result.Name = file + ": " + t.name
		}
		if err := s.runTest(ctx, t, namespace(i)); errors.Is(err, errSkipped) {
			result.Skipped = err.Error()
		} else if err != nil {
			result.Failure = err.Error()
		}
		result.Duration = time.Since(start)
		s.report(result)
	}
}

func (s *Suite) report(result Result) {
	s.Results = append(s.Results, result)
	switch took := result.Duration.Round(time.Millisecond); {
	case result.Failure != "":
		s.printf("FAIL  %s (%s)\n%s\n", result.Name, took, indent(result.Failure))
	case result.Skipped != "":
		s.printf("skip  %s (%s)\n", result.Name, result.Skipped)
	default:
		s.printf("ok    %s (%s)\n", result.Name, took)
	}
}

// cleanUpTime bounds the removal of a test's objects from a real cluster, which goes on after an interruption.
const cleanUpTime = 2 * time.Minute

func (s *Suite) runTest(ctx context.Context, t *test, namespace string) error {
	restore, err := setEnv(t.env)
	defer restore()
	var notes strings.Builder
	r := &run{suite: s, namespace: namespace}
	if to := io.Writer(&notes); err == nil {
		if s.Verbose {
			to = s.Output
		}
		r.Preview, err = s.NewPreview(t.apiGroups, to)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.at, err)
	}
	defer r.Close()
	if err = r.play(ctx, t); err != nil && notes.Len() > 0 {
		lines := strings.Split(strings.TrimSpace(notes.String()), "\n")
		err = errors.Join(err, errors.New(strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n")))
	}
	for position := range r.Reached {
		s.Reached[position] = true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	return errors.Join(err, r.CleanUp(ctx))
}
