package main

import (
	"io"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

var shop = options{
	Dir: "testdata/operator", Watches: "watches.yaml", Resource: "testdata/shop.yaml", OpenShift: true,
	Setup: []string{"testdata/crd.yaml"}, Answers: []string{"--version=>v7"}, Env: []string{"ANSIBLE_GATHERING=explicit"},
}

func backupOfShop() options {
	o := shop
	o.Resource, o.After, o.Kinds = "testdata/backup.yaml", []string{shop.Resource}, []string{"example.com/v1/Backup"}
	return o
}

func trialOf(t *testing.T, o options, out io.Writer) *trial {
	t.Helper()
	s, err := loadSubject(o, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	trial, err := newTrial(s, operatortest.Binary(t), "", out)
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestStandInsCarryAnOperatorToItsEnd(t *testing.T) {
	trial := trialOf(t, shop, t.Output())
	const route = "Route.route.openshift.io default/shop"
	err := withCluster(t.Context(), trial.subject, "", func(c *cluster) error {
		ours, err := trial.makeSide(t.Context(), c, trial.ours, "ours")
		if err != nil {
			return err
		}
		objects := ours.comparable()
		for at, want := range map[place]string{
			{"Secret default/shop", ".data.made"}:       `"<time 2006-01-02T15:04:05>"`,
			{"Secret default/shop", ".data.kind"}:       `"example.com v1 Shop default shop"`,
			{route, ".metadata.labels.version"}:         `"v7"`,
			{route, ".status.ingress[0].host"}:          `"route.apps.example.com"`,
			{route, ".metadata.ownerReferences[0].uid"}: `"<uid of Shop.example.com default/shop>"`,
			{commandsIn + "shop-0/shop", "[0]"}:         `["shop" "--version"]`,
		} {
			if got := objects[at.Object][at.Path]; got != want {
				t.Errorf("%v: got %s, want %s", at, got, want)
			}
		}
		v, err := trial.visit(t.Context(), c, trial.ours, "visit")
		if err == nil && (len(v.changes) > 0 || v.effect()[afterDeletion][route] != "goes") {
			t.Errorf("a visit changed %v, and its finalizer %v; want nothing, and the Route gone", v.changes, v.effect())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestABackupKeepsItsFilesAndGetsTheResourceThatItWaitsFor(t *testing.T) {
	trial := trialOf(t, backupOfShop(), t.Output())
	err := withCluster(t.Context(), trial.subject, "", func(c *cluster) error {
		ours, err := trial.makeSide(t.Context(), c, trial.ours, "ours")
		if err != nil {
			return err
		}
		if failure := ours.Runs[0].Failure; failure != "" {
			t.Errorf("the first run failed: %s", failure)
		}
		for at, want := range map[place]string{
			{"Backup.example.com default/backup", generationPath}:       "1",
			{fileInPods + "/backups/greeting", contentPath}:             "\"hello\n\"",
			{"Shop.example.com default/restored", ".spec.shopGreeting"}: `"hello"`,
		} {
			if got := ours.Objects[at.Object][at.Path]; got != want {
				t.Errorf("%v: got %s, want %s", at, got, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*options){
		"missing.yaml: no such file":      func(o *options) { o.After = []string{"missing.yaml"} },
		"does not watch apiextensions":    func(o *options) { o.Resource = "testdata/crd.yaml" },
		"-crd Route: want group/version/": func(o *options) { o.Kinds = []string{"Route"} },
	} {
		o := shop
		spoil(&o)
		if _, err := loadSubject(o, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
