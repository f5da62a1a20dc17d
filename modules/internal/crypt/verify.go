package crypt

import (
	"context"
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"
)

var (
	saltedHash  = regexp.MustCompile(`^\$(1|apr1|5|6)\$(?:rounds=(\d+)\$)?([^$]+)\$`)
	bcryptHash  = regexp.MustCompile(`^\$(2[aby]?)\$(\d\d)\$(.{22})`)
	schemeOfTag = map[string]string{"1": "md5_crypt", "apr1": "apr_md5_crypt", "5": "sha256_crypt", "6": "sha512_crypt"}
)

// Verify reports whether hash is one that Hash can make of password.
func Verify(ctx context.Context, password, hash string) bool {
	o := Options{Scheme: "ldap_sha1"}
	if parts := saltedHash.FindStringSubmatch(hash); parts != nil {
		o = Options{Scheme: schemeOfTag[parts[1]], Salt: parts[3]}
		if o.Rounds, _ = strconv.Atoi(parts[2]); o.Rounds == 0 && strings.HasPrefix(o.Scheme, "sha") {
			o.Rounds = 5000 // which a hash leaves unsaid
		}
	} else if parts := bcryptHash.FindStringSubmatch(hash); parts != nil {
		o = Options{Scheme: "bcrypt", Ident: parts[1], Salt: parts[3]}
		o.Rounds, _ = strconv.Atoi(parts[2])
	}
	again, err := Hash(ctx, rand.Reader, password, o)
	return err == nil && again[strings.LastIndexByte(again, '$')+1:] == hash[strings.LastIndexByte(hash, '$')+1:]
}
