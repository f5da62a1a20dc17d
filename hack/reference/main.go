// Command reference rewrites the parts of the docs that list plugins and limits,
// from their declarations. Such a part lies between <!-- generated: NAME --> and <!-- end -->.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

var pages = []string{"compatibility.md", "operating.md"}

var generatedPart = regexp.MustCompile(`(?s)<!-- generated: (\w+) -->\n.*?<!-- end -->`)

func main() {
	for _, page := range pages {
		path := filepath.Join("docs", page)
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(refresh(string(text))), 0o644)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "Error:", err)
			os.Exit(1)
		}
	}
}

func refresh(page string) string {
	lists := lists()
	return generatedPart.ReplaceAllStringFunc(page, func(part string) string {
		name := generatedPart.FindStringSubmatch(part)[1]
		return "<!-- generated: " + name + " -->\n" + lists[name] + "<!-- end -->"
	})
}
