package main

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
)

// compareSides lists how ours differs from theirs, and apart from that, the places
// where it does so only by chance.
//
// No field is excused by its name. A value counts as random only if it differs in
// again, a second cluster that ours made, or if Ansible changes it on every run;
// only the words that differ there are excused; and those must have the same
// shape on both sides, and stand for each other wherever else they appear.
func compareSides(theirs, ours, again *side) (differences []difference, chance []place) {
	reference, subject, witness := theirs.comparable(), ours.comparable(), again.comparable()
	pairRandomNames(reference, subject, witness)
	differences = diff(reference, subject)
	// A password is met alone before it is met inside a file.
	bySize := slices.SortedStableFunc(slices.Values(differences), func(a, b difference) int { return cmp.Compare(len(a.New), len(b.New)) })
	var known randoms
	for _, d := range bySize {
		second := witness[d.Object][d.Path]
		if d.Old == absent || d.New == absent {
			continue
		}
		if slices.Contains(theirs.Restless, d.place) && shape(d.Old) == shape(d.New) ||
			second != absent && known.explain(random{d.Old, d.New, second}) {
			chance = append(chance, d.place)
		}
	}
	slices.SortFunc(chance, func(a, b place) int { return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Path, b.Path)) })
	return beyond(differences, chance), chance
}

// pairRandomNames files each object whose name no other cluster has under that of its
// counterpart in theirs. Their names are then compared as any other field is.
func pairRandomNames(theirs, ours, again snapshot) {
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if theirs[name] != nil || again[name] != nil {
			continue
		}
		first, second := counterpart(name, theirs, ours), counterpart(name, again, ours)
		if first != "" && second != "" && again[first] == nil {
			ours[first], again[first] = ours[name], again[second]
			delete(ours, name)
			delete(again, second)
		}
	}
}

// counterpart returns the name in other that ours lacks and that is most like name:
// as long, of the same kind and namespace, and with the most characters in common.
func counterpart(name string, other, ours snapshot) (best string) {
	scope, most := name[:strings.LastIndexAny(name, " /")+1], -1
	for _, candidate := range slices.Sorted(maps.Keys(other)) {
		if ours[candidate] != nil || len(candidate) != len(name) || !strings.HasPrefix(candidate, scope) {
			continue
		}
		common := 0
		for i := range len(name) {
			if name[i] == candidate[i] {
				common++
			}
		}
		if common > most {
			best, most = candidate, common
		}
	}
	return best
}

// A random is one value as the three clusters have it: Ansible's, ours, and ours again.
type random [3]string

type randoms []random

var word = regexp.MustCompile(`(?s)-----BEGIN .*?-----END [A-Z ]+-----|[\w.+/-]+={0,2}`)

// explain reports whether chance accounts for the values, and if so, remembers them.
func (known *randoms) explain(values random) bool {
	// Shorter values turn up by coincidence.
	const distinctive = 8
	for i, r := range slices.Backward(*known) {
		for side := range values {
			if len(r[side]) >= distinctive {
				values[side] = strings.ReplaceAll(values[side], r[side], fmt.Sprintf("<random %d>", i))
			}
		}
	}
	found := slices.Clone(*known)
	for _, r := range split(values) {
		theirs, ours, again := r[0], r[1], r[2]
		if theirs == ours {
			continue
		}
		clashes := slices.ContainsFunc(found, func(other random) bool {
			return len(ours) >= distinctive && (other[0] == theirs) != (other[1] == ours)
		})
		if ours == again || clashes || shape(theirs) != shape(ours) || strings.Contains(theirs+ours, "<random ") {
			return false
		}
		found = append(found, r)
	}
	*known = found
	return true
}

// split cuts the values into words. Only a value without spaces, such as a
// password, may have random punctuation; that stays whole.
func split(values random) []random {
	var words [3][]string
	var frames [3]string
	for side, value := range values {
		words[side], frames[side] = word.FindAllString(value, -1), word.ReplaceAllString(value, "w")
	}
	// By chance, only Ansible's may have drawn any.
	oneWord := frames[1] == `"w"` && strings.HasPrefix(values[0], `"`)
	if (frames[1] != frames[2] || oneWord) && !strings.ContainsAny(values[1], " \n") {
		return []random{{strings.Trim(values[0], `"`), strings.Trim(values[1], `"`), strings.Trim(values[2], `"`)}}
	}
	if frames[0] != frames[1] || frames[1] != frames[2] {
		return []random{{values[0], values[1], values[1]}}
	}
	parts := make([]random, len(words[0]))
	for i := range parts {
		parts[i] = random{words[0][i], words[1][i], words[2][i]}
	}
	return parts
}

var hexadecimal = regexp.MustCompile(`^[0-9a-f]{16,}$`)

// shape is what a random value has in common with others of its sort.
func shape(value string) string {
	if _, err := netip.ParseAddr(value); err == nil {
		return "address"
	}
	// A Secret's last-applied annotation holds its keys in base64, or quoted for JSON.
	decoded, _ := base64.StdEncoding.DecodeString(value) // other text holds no key
	block, _ := pem.Decode(append(decoded, "\n"+strings.ReplaceAll(value, `\n`, "\n")...))
	if block == nil {
		return fmt.Sprint(len(value), hexadecimal.MatchString(value))
	}
	if c, err := x509.ParseCertificate(block.Bytes); err == nil {
		return fmt.Sprint(c.Subject, c.Issuer, c.DNSNames, c.IPAddresses, c.IsCA, c.KeyUsage, c.ExtKeyUsage, c.SignatureAlgorithm, c.NotAfter.Sub(c.NotBefore).Round(time.Hour))
	}
	// The size of a key varies by a few bytes.
	return fmt.Sprint(block.Type, (len(block.Bytes)+128)/256)
}
