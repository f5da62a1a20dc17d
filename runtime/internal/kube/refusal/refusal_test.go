package refusal_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/refusal"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestOnlyWhatWasSentIsQuoted(t *testing.T) {
	spec := func(key, policy string) *value.Map {
		return value.MapOf("spec", value.MapOf("key", key, "policy", policy, "port", 8080))
	}
	write := refusal.Write{Sent: spec("new-key", "Often"), Live: spec("old-key", "Always"), Wanted: spec("new-key", "Often")}
	for said, want := range map[string]string{
		`Invalid value: "new-key": too short`:                                  "",
		`Invalid value: 8080: is taken`:                                        "",
		`Invalid value: "string": must be of type integer`:                     "",
		`Unsupported value: "Often": supported values: "Always", "Never"`:      "",
		"denied:\n- by one rule\n- by another":                                 "",
		`Invalid value: "unseen \" key": is immutable`:                         "Invalid value: is immutable",
		`Invalid value: {"a":["unseen: }"]}: field is immutable`:               "Invalid value: field is immutable",
		`Invalid value: []core.EnvVar{core.EnvVar{Value:"unseen"}}: immutable`: "Invalid value: immutable",
		`Duplicate value: "unseen"`:                                            "Duplicate value",
		`map: map[value:unseen] does not contain declared merge key: name`:     "map: (an object) does not contain declared merge key: name",
		"may not go from old-key to new-key":                                   "may not go from (the old value) to new-key",
		"Forbidden: immutable\n@@ -1 +1 @@\n \"unseen\",\n- \"old-key\"\n":     "Forbidden: immutable; this write changes spec.key, spec.policy",
		"Forbidden: immutable\n  core.PodSpec{\n- \tKey: \"old-key\",\n  }\n":  "Forbidden: immutable; this write changes spec.key, spec.policy",
	} {
		if want == "" {
			want = said
		}
		whole := func(cause string) string {
			return `Pod "web" is invalid: [spec: ` + cause + ", status: Required value]"
		}
		body, _ := json.Marshal(map[string]any{
			"message": whole(said), "reason": "Invalid", "details": map[string]any{"causes": []any{map[string]any{"field": "spec", "message": said}}},
		})
		got, _ := errors.AsType[*hosting.APIError](write.Reword(wire.StatusError(422, body)))
		if got.Message != whole(want) || got.Reason != "Invalid" || got.Code != 422 {
			t.Errorf("got %q, want %q", got.Message, whole(want))
		}
		if body := string(got.Body); strings.Contains(body, "unseen") || strings.Contains(body, "old-key") {
			t.Errorf("the body is %s", body)
		}
	}
}
