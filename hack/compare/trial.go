package main

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// maxRuns bounds a playbook that never comes to rest.
const maxRuns = 8

// A contender is one of the two runtimes.
type contender struct {
	name      string
	reconcile reconciler
}

// A trial takes a subject through both runtimes.
type trial struct {
	*subject
	work          string
	ansible, ours contender
	report        report
}

func newTrial(s *subject, binary, work string, out io.Writer) (*trial, error) {
	binary, err := filepath.Abs(binary)
	t := &trial{
		subject: s, work: cmp.Or(work, s.scratch), report: report{out: out},
		ansible: contender{"Ansible", reconcileWithAnsible}, ours: contender{"ours", reconcileWith(binary)},
	}
	return t, errors.Join(err, os.MkdirAll(t.work, 0o700))
}

func (t *trial) runAlone(ctx context.Context) error {
	return withCluster(ctx, t.subject, "", func(c *cluster) error {
		ours, err := t.makeSide(ctx, c, t.ours, "ours")
		if err != nil {
			return err
		}
		t.report.objects(ours)
		if ours.last().Failure != "" {
			return errors.New("the last run failed")
		}
		return nil
	})
}

func (t *trial) compare(ctx context.Context, back bool) error {
	theirs, data, err := t.ansibleSide(ctx)
	if err != nil {
		return err
	}
	var again *side
	if err := withCluster(ctx, t.subject, "", func(c *cluster) (err error) {
		again, err = t.makeSide(ctx, c, t.ours, "ours-again")
		return err
	}); err != nil {
		return err
	}
	var takeOver, goingBack *visit
	if err := withCluster(ctx, t.subject, data, func(c *cluster) (err error) {
		c.node.volume.fillFrom(theirs.Objects)
		takeOver, err = t.visit(ctx, c, t.ours, "take-over")
		return err
	}); err != nil {
		return err
	}
	var ours *side
	if err := withCluster(ctx, t.subject, "", func(c *cluster) (err error) {
		if ours, err = t.makeSide(ctx, c, t.ours, "ours"); err == nil && back {
			goingBack, err = t.visit(ctx, c, t.ansible, "going-back")
		}
		return err
	}); err != nil {
		return err
	}
	return t.report.verdict(theirs, ours, again, takeOver, goingBack)
}

// ansibleSide returns what Ansible makes, and a copy of that cluster's data.
func (t *trial) ansibleSide(ctx context.Context) (theirs *side, data string, err error) {
	fingerprint, err := t.fingerprint()
	if err != nil {
		return nil, "", err
	}
	saved := filepath.Join(t.work, "ansible-side")
	record, original := filepath.Join(saved, fingerprint), filepath.Join(saved, "etcd")
	if theirs, err = readSide(record); err == nil {
		t.report.printf("Reusing Ansible's side from %s\n", theirs.From.Format(time.DateTime))
	} else {
		if err := os.RemoveAll(saved); err != nil {
			return nil, "", err
		}
		if err := withCluster(ctx, t.subject, original, func(c *cluster) (err error) {
			theirs, err = t.makeSide(ctx, c, t.ansible, "ansible")
			return err
		}); err != nil {
			return nil, "", err
		}
		if err := writeSide(record, theirs); err != nil {
			return nil, "", err
		}
	}
	data = filepath.Join(t.scratch, "etcd")
	return theirs, data, os.CopyFS(data, os.DirFS(original))
}

func readSide(path string) (s *side, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = gob.NewDecoder(file).Decode(&s)
	return s, errors.Join(err, file.Close())
}

func writeSide(path string, s *side) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(s), file.Close())
}

// makeSide takes an empty cluster to where the resource is at rest.
func (t *trial) makeSide(ctx context.Context, c *cluster, who contender, label string) (*side, error) {
	from := time.Now()
	if err := c.setUp(ctx); err != nil {
		return nil, err
	}
	for _, earlier := range t.earlier {
		s, err := t.converge(ctx, c.of(earlier), t.ours, label+"-"+earlier.resource.GetName())
		if err != nil {
			return nil, err
		}
		if s.last().Failure != "" {
			return nil, fmt.Errorf("-after %s: its run fails", earlier.Resource)
		}
	}
	s, err := t.converge(ctx, c, who, label)
	if err != nil {
		return nil, err
	}
	c.node.addCommandsTo(s.Objects)
	s.From, s.To = from, time.Now()
	return s, nil
}

// converge creates the resource, and runs it until a run changes nothing that the
// one before did not change too.
func (t *trial) converge(ctx context.Context, c *cluster, who contender, label string) (*side, error) {
	if err := c.createResource(ctx); err != nil {
		return nil, err
	}
	s := &side{}
	for len(s.Runs) < maxRuns {
		result, after, err := t.run(ctx, c, who, fmt.Sprint(label, "-", len(s.Runs)+1))
		if err != nil {
			return nil, err
		}
		changes := diff(s.Objects, after)
		atRest := len(beyond(changes, s.Restless)) == 0
		s.Objects, s.Restless, s.Runs = after, placesOf(changes), append(s.Runs, result)
		if atRest {
			return s, nil
		}
	}
	return nil, fmt.Errorf("under %s, run %d still changes something new: %v", who.name, maxRuns, s.Restless)
}

// A visit is what one runtime does to the cluster that the other made.
type visit struct {
	run, finalizer     outcome
	changes, finalized []difference
}

// visit runs the resource once, and if it has a finalizer, deletes it.
func (t *trial) visit(ctx context.Context, c *cluster, who contender, label string) (*visit, error) {
	before, err := c.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	result, after, err := t.run(ctx, c, who, label)
	v := &visit{run: result, changes: diff(before, after)}
	if err != nil || t.watch.Finalizer == nil {
		return v, err
	}
	if err := c.api.Delete(ctx, t.resource); err != nil {
		return nil, err
	}
	result, end, err := t.run(ctx, c, who, label+"-finalizer")
	v.finalizer, v.finalized = result, diff(after, end)
	return v, err
}

// run reconciles once, and returns what is there afterwards.
func (t *trial) run(ctx context.Context, c *cluster, who contender, label string) (outcome, snapshot, error) {
	finish, err := t.tendOffspring(ctx, c, label)
	if err != nil {
		return outcome{}, nil, err
	}
	result, err := t.logged(label, func(log io.Writer) (outcome, error) { return who.reconcile(ctx, c, log) })
	if err := errors.Join(err, finish()); err != nil {
		return outcome{}, nil, err
	}
	objects, err := c.snapshot(ctx)
	return result, objects, err
}

// logged gives a run a log that is named after label, and reports how it went.
func (t *trial) logged(label string, run func(log io.Writer) (outcome, error)) (outcome, error) {
	log, err := os.Create(filepath.Join(t.work, label+".log"))
	if err != nil {
		return outcome{}, err
	}
	result, err := run(log)
	if err := errors.Join(err, log.Close()); err != nil {
		return outcome{}, err
	}
	t.report.printf("%-21s %8.2f s of CPU  %s\n", label, result.CPU.Seconds(), result)
	return result, nil
}
