package redact_test

import (
	"encoding/json"
	"flag"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var quoters = []func(string) string{
	strconv.Quote, strconv.QuoteToASCII, url.QueryEscape, url.PathEscape, html.EscapeString,
	func(s string) string { return value.Repr(s) },
	func(s string) string { text, _ := json.Marshal(s); return string(text) },
}

func TestAQuotedSecretIsMaskedAndNothingElse(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune(`"'\%41+&<>/ né😀`)), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		secret := awkward.Draw(t, "head") + "ZZ" + awkward.Draw(t, "middle") + "ZZ"
		var secrets redact.Secrets
		secrets.Add(secret)
		text, harmless := "before "+secret+" after", "before "+awkward.Draw(t, "other")+" after"
		for range rapid.IntRange(0, 3).Draw(t, "layers") {
			quote := rapid.SampledFrom(quoters).Draw(t, "quoter")
			text, harmless = quote(text), quote(harmless)
		}
		if got := secrets.Mask(text); strings.Contains(got, "Z") || !strings.Contains(got, "before") || !strings.Contains(got, "after") {
			t.Errorf("%s became %s", text, got)
		}
		if got := secrets.Mask(harmless); got != harmless {
			t.Errorf("%s became %s", harmless, got)
		}
	})
}

func TestSecretsAreMaskedInEverySpelling(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add("pa\"ss\nword")
	secrets.AddObject(value.MapOf("data", value.MapOf("key", "aHVudGVyMg=="), "stringData", value.MapOf("short", "a")))
	got := secrets.Mask(`a: hunter2 aHVudGVyMg== "pa\"ss\nword" 'pa"ss\nword' hunter2hunter2`)
	if want := strings.ReplaceAll(`a: # # "#" '#' #`, "#", "********"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
