// Package crypt hashes passwords in the formats of crypt(3), with the defaults
// that Ansible has through passlib.
package crypt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/pyrandom"
)

// Options choose a hash. Only Scheme is required.
type Options struct {
	// Scheme is a key of schemes.
	Scheme string
	// Salt is made of SaltSize random characters when it is empty.
	Salt     string
	SaltSize int
	Rounds   int
	// Ident is the version of bcrypt.
	Ident string
}

var fullNames = map[string]string{"md5": "md5_crypt", "sha256": "sha256_crypt", "sha512": "sha512_crypt", "blowfish": "bcrypt"}

// FullName returns the scheme that Ansible means by a name, which may be short.
func FullName(name string) string { return cmp.Or(fullNames[name], name) }

// HasShortName reports whether name, short or full, is of a scheme that Ansible documents.
func HasShortName(name string) bool {
	return slices.Contains(slices.Collect(maps.Values(fullNames)), FullName(name))
}

type scheme struct {
	shortestSalt, longestSalt       int
	fewestRounds, rounds, maxRounds int
	hash                            func(ctx context.Context, password []byte, o Options) (string, error)
}

var schemes = map[string]scheme{
	"md5_crypt":    {0, 8, 1000, 1000, 1000, md5Crypt("$1$").hash},
	"sha256_crypt": {0, 16, 1000, 535_000, 999_999_999, sha256Crypt.hash},
	"sha512_crypt": {0, 16, 1000, 656_000, 999_999_999, sha512Crypt.hash},
	"bcrypt":       {22, 22, 4, 12, 31, bcrypt},
	// These two are for htpasswd files.
	"apr_md5_crypt": {0, 8, 1000, 1000, 1000, md5Crypt("$apr1$").hash},
	"ldap_sha1":     {0, 0, 1, 1, 1, ldapSHA1},
}

const (
	alphabet        = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	longestPassword = 4096
)

// Hash returns the hash of password. entropy is read when a salt must be made.
func Hash(ctx context.Context, entropy io.Reader, password string, o Options) (string, error) {
	s, ok := schemes[o.Scheme]
	if !ok {
		return "", fmt.Errorf("unsupported hash type '%s': want md5_crypt, sha256_crypt, sha512_crypt, bcrypt, apr_md5_crypt or ldap_sha1", o.Scheme)
	}
	o.Rounds = cmp.Or(o.Rounds, s.rounds)
	switch size := cmp.Or(len(o.Salt), o.SaltSize, s.longestSalt); {
	case size < s.shortestSalt || size > s.longestSalt:
		return "", fmt.Errorf("%s takes a salt of %d to %d characters, not %d", o.Scheme, s.shortestSalt, s.longestSalt, size)
	case strings.Trim(o.Salt, alphabet) != "":
		return "", errors.New("the salt may only hold letters, digits, '.' and '/'")
	case o.Rounds < s.fewestRounds || o.Rounds > s.maxRounds:
		return "", fmt.Errorf("%s takes %d to %d rounds", o.Scheme, s.fewestRounds, s.maxRounds)
	case len(password) > longestPassword || strings.Contains(password, "\x00"):
		return "", fmt.Errorf("the password must be at most %d bytes, none of them NUL", longestPassword)
	case o.Salt == "":
		random, salt := pyrandom.System(entropy), make([]byte, size)
		for i := range salt {
			salt[i] = alphabet[random.Below(len(alphabet))]
		}
		o.Salt = string(salt)
	}
	return s.hash(ctx, []byte(password), o)
}
