//go:build ansible

package main

import (
	"errors"
	"strings"
	"testing"
)

// This needs real Ansible: `make test-ansible` provides it.
func TestTheOneDifferenceFromAnsibleIsFound(t *testing.T) {
	var out strings.Builder
	trial := trialOf(t, shop, &out)
	err := trial.compare(t.Context(), true)
	const want = `
  Secret default/shop .data.greeting
    Ansible: "open at 9"
    ours:    "open at {{ 4 + 5 }}"
The success of the first run: no difference
Taking over: no difference
The result of a run on the same objects: no difference
Going back: no difference
The finalizer: no difference
`
	if !errors.Is(err, errDifferent) || trial.report.differences != 1 || !strings.Contains(out.String(), want) {
		t.Errorf("got %v, and\n%s\nwant only%s", err, &out, want)
	}
}

func TestABackupIsTheSameUnderAnsible(t *testing.T) {
	if err := trialOf(t, backupOfShop(), t.Output()).compare(t.Context(), true); err != nil {
		t.Error(err)
	}
}

func TestAPlaybookThatAnsibleCannotLoadEndsTheTrial(t *testing.T) {
	o := backupOfShop()
	o.After, o.Watches = nil, "watches-old.yaml"
	if err := trialOf(t, o, t.Output()).compare(t.Context(), true); err == nil || !strings.Contains(err.Error(), "cannot load the playbook: ERROR!") {
		t.Errorf("got %v, want Ansible's error", err)
	}
}
