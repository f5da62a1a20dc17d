package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDocsListWhatIsRegistered(t *testing.T) {
	var all string
	for _, page := range pages {
		text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
		if err != nil {
			t.Fatal(err)
		}
		if refresh(string(text)) != string(text) {
			t.Errorf("docs/%s is stale: run `make docs`", page)
		}
		all += string(text)
	}
	for name, list := range lists() {
		if !strings.Contains(all, list) {
			t.Errorf("no page lists the %s", name)
		}
	}
}
