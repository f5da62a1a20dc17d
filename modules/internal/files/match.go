package files

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Match is Python's fnmatch: *, ? and [set] match any character, / included,
// and a malformed pattern stands for itself.
func Match(pattern, name string) bool {
	p, n := []rune(pattern), []rune(name)
	// After a mismatch, the last star takes one more character.
	star, resume := -1, 0
	for i, j := 0, 0; i < len(p) || j < len(n); {
		if i < len(p) && p[i] == '*' {
			i++
			star, resume = i, j
			continue
		}
		if i < len(p) && j < len(n) {
			if width, ok := matchOne(p[i:], n[j]); ok {
				i, j = i+width, j+1
				continue
			}
		}
		if star < 0 || resume == len(n) {
			return false
		}
		resume++
		i, j = star, resume
	}
	return true
}

// MatchAny reports whether name matches one of the patterns.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// Glob lists the regular files that match pattern, as Python's glob finds them
// but in the order of their names. Each starts with folder, which is taken
// literally and is empty or ends in a slash.
func Glob(folder, pattern string) []string {
	return slices.DeleteFunc(GlobAll(folder, pattern), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// GlobAll is Glob for folders, links and all else too.
func GlobAll(folder, pattern string) (paths []string) {
	first, rest, deeper := strings.Cut(pattern, "/")
	names := []string{first}
	if strings.ContainsAny(first, "*?[") {
		names = nil
		entries, _ := os.ReadDir(cmp.Or(folder, ".")) // A folder that cannot be read holds no match.
		for _, entry := range entries {
			if name := entry.Name(); (name[0] != '.' || first[0] == '.') && Match(first, name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if deeper {
			paths = append(paths, GlobAll(folder+name+"/", rest)...)
		} else if isPresent(folder + name) {
			paths = append(paths, folder+name)
		}
	}
	return paths
}

// matchOne compares r with the first element of pattern, and returns its width.
func matchOne(pattern []rune, r rune) (width int, ok bool) {
	if pattern[0] != '[' {
		return 1, pattern[0] == '?' || pattern[0] == r
	}
	first := 1
	negated := len(pattern) > 1 && pattern[1] == '!'
	if negated {
		first++
	}
	end := first + 1 // A ] that comes first is a member.
	for end < len(pattern) && pattern[end] != ']' {
		end++
	}
	if end >= len(pattern) {
		return 1, r == '['
	}
	for i := first; i < end; i++ {
		low, high := pattern[i], pattern[i]
		if i+2 < end && pattern[i+1] == '-' {
			i += 2
			high = pattern[i]
		}
		ok = ok || low <= r && r <= high
	}
	return end + 1, ok != negated
}
