package redact

import (
	"fmt"
	"testing"
)

func TestALoopOverSecretsDoesLinearWork(t *testing.T) {
	workFor := func(count int) int {
		var secrets Secrets
		for i := range count {
			secrets.Add(fmt.Sprintf("password-%06d", i))
		}
		for i := range count {
			if got := secrets.Mask(fmt.Sprintf("item has password-%06d", i)); got != "item has ********" {
				t.Fatalf("got %q", got)
			}
		}
		return secrets.known.work
	}
	if few, many := workFor(200), workFor(2000); many > 11*few {
		t.Errorf("200 secrets took %d steps, and 2,000 took %d", few, many)
	}
}
