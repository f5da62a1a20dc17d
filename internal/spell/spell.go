// Package spell suggests the name that was probably meant.
package spell

import (
	"slices"
	"strings"
	"unicode"
)

// Nearest returns the candidate closest to name, or "" when none is close.
// Case and underscores are ignored, so replicaCount finds replica_count.
func Nearest(name string, candidates []string) string {
	folded := fold(name)
	best, bestDistance := "", len(folded)/3+1
	for _, candidate := range candidates {
		if candidate == name {
			continue
		}
		d := distance(folded, fold(candidate), bestDistance)
		if d < bestDistance || d == bestDistance && best != "" && candidate < best {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Slip returns a candidate that is one wrong, missing, extra or swapped letter from name, or "".
// It is stricter than Nearest, for a name that may well be right: short names, those that
// are among the candidates, and those that differ in case, in a digit or in a final s have none.
func Slip(name string, candidates []string) (meant string) {
	stem := func(s string) string { return strings.TrimSuffix(strings.Map(withoutDigits, fold(s)), "s") }
	if len(name) < 4 || slices.Contains(candidates, name) {
		return ""
	}
	for _, candidate := range candidates {
		if distance(name, candidate, 1) == 1 && stem(name) != stem(candidate) && (meant == "" || candidate < meant) {
			meant = candidate
		}
	}
	return meant
}

func withoutDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

// Hint returns "; did you mean 'x'?", or "" when no candidate is close.
func Hint(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return "; did you mean '" + near + "'?"
	}
	return ""
}

func fold(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "")) }

// distance counts insertions, deletions, replacements and swaps of neighbours.
// It is exact only up to enough.
func distance(a, b string, enough int) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > enough || len(a) > 100 {
		return enough + 1
	}
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
