package status_test

import (
	"slices"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// left is what ansible-operator leaves after a successful run.
const left = `
conditions:
  - {type: Running, status: "True", reason: Successful, message: Awaiting next reconciliation, lastTransitionTime: "2026-01-31T05:32:20Z",
     ansibleResult: {ok: 6, changed: 3, skipped: 1, failures: 0, completion: "2026-01-31T05:32:25.485443+00:00"}}
  - {type: Successful, status: "True", reason: Successful, message: Last reconciliation succeeded, lastTransitionTime: "2026-01-31T05:32:25Z"}
  - {type: Failure, status: "False", reason: "", message: "", lastTransitionTime: "2026-01-31T05:32:25Z"}
`

var later = time.Date(2026, 2, 1, 1, 0, 0, 0, time.FixedZone("", 3600))

func parse(t *testing.T, text string) *value.Map {
	t.Helper()
	parsed, err := codec.ParseYAML(text)
	if err != nil {
		t.Fatal(err)
	}
	return deep.Freeze(parsed).(*value.Map)
}

func TestTakingOverIsNoNews(t *testing.T) {
	if _, news := (status.Style{Conditions: true}).Fields(parse(t, left), status.Report{Outcome: status.Succeeded, Counts: &status.Counts{OK: 5}, Time: later}); news {
		t.Error("a success after a success is news")
	}
}

func TestTransitionTimesMoveOnlyWithTheStatus(t *testing.T) {
	style := status.Style{Conditions: true}
	running, news := style.Fields(parse(t, left), status.Report{Outcome: status.Running, Time: later})
	for name, want := range map[string]string{"Running": "2026-01-31T05:32:20Z", "Successful": "2026-02-01T00:00:00Z", "Failure": "2026-01-31T05:32:25Z"} {
		if got := status.Condition(running, name).String("lastTransitionTime"); got != want || !news {
			t.Errorf("%s moved at %s, want %s; news is %v", name, got, want, news)
		}
	}
	done, _ := style.Fields(running, status.Report{Outcome: status.Succeeded, Counts: &status.Counts{}, Time: later})
	if got := status.Condition(done, "Running").String("ansibleResult", "completion"); got != "2026-02-01T00:00:00.000000+00:00" {
		t.Errorf("completion is %s", got)
	}
}

func TestFailureCanBeReadBack(t *testing.T) {
	report := status.Report{Outcome: status.Failed, Message: "first", PermanentFor: "abc", ToRepair: "v1 Secret shop db"}
	for _, style := range []status.Style{{Conditions: true}, {Ready: true}} {
		failed, _ := style.Fields(nil, report)
		if got := style.LastFailure(failed); got != report {
			t.Errorf("%+v: read back %+v", style, got)
		}
		if _, news := style.Fields(failed, report); news {
			t.Errorf("%+v: the same failure is news", style)
		}
		if _, news := style.Fields(failed, status.Report{Outcome: status.Failed, Message: "second", PermanentFor: "abc"}); !news {
			t.Errorf("%+v: another failure is no news", style)
		}
	}
}

func TestForeignConditionsOfAnyShapeAreKept(t *testing.T) {
	current := parse(t, "conditions: [null, text, {}, {type: Ready, status: Theirs}]")
	fields, _ := status.Style{Conditions: true}.Fields(current, status.Report{Outcome: status.Succeeded})
	if got := fields.List("conditions"); len(got) != 7 || !slices.EqualFunc(got[:4], current.List("conditions"), value.Equal) {
		t.Errorf("conditions are %s", value.Repr(fields))
	}
}

func TestWhatIsPrunedIsNeverNews(t *testing.T) {
	for _, text := range []string{
		`{"properties": {"spec": {}}}`,
		`{"properties": {"status": {}}}`,
		`{"properties": {"status": {"properties": {"conditions": {"items": {}}}}}}`,
	} {
		style := status.Style{Conditions: true, Ready: true, Schema: (*openapi.Schema)(parse(t, text))}
		if fields, news := style.Fields(nil, status.Report{Outcome: status.Succeeded}); news || fields.Len() > 0 || len(style.Pruned()) != 3 || style.AwaitsFirstReport(nil) {
			t.Errorf("%s: news is %v, and %v are pruned", text, news, style.Pruned())
		}
	}
}
