package crypt

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"hash"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// A shaCrypt is a variant of Ulrich Drepper's "Unix crypt using SHA-256 and SHA-512".
type shaCrypt struct {
	id    int
	new   func() hash.Hash
	order []byte // in which the digest's bytes are encoded
}

var (
	sha256Crypt = shaCrypt{5, sha256.New, []byte{
		20, 10, 0, 11, 1, 21, 2, 22, 12, 23, 13, 3, 14, 4, 24, 5, 25, 15, 26, 16, 6, 17, 7, 27, 8, 28, 18, 29, 19, 9, 30, 31,
	}}
	sha512Crypt = shaCrypt{6, sha512.New, []byte{
		42, 21, 0, 1, 43, 22, 23, 2, 44, 45, 24, 3, 4, 46, 25, 26, 5, 47, 48, 27, 6, 7, 49, 28, 29, 8, 50, 51, 30, 9, 10, 52, 31,
		32, 11, 53, 54, 33, 12, 13, 55, 34, 35, 14, 56, 57, 36, 15, 16, 58, 37, 38, 17, 59, 60, 39, 18, 19, 61, 40, 41, 20, 62, 63,
	}}
	md5Order = []byte{12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11}
)

const implicitRounds = 5000

func (c shaCrypt) hash(ctx context.Context, password []byte, o Options) (string, error) {
	h, salt := c.new(), []byte(o.Salt)
	alternate := digest(h, password, salt, password)
	parts := [][]byte{password, salt, cycle(alternate, len(password))}
	for n := len(password); n > 0; n >>= 1 {
		parts = append(parts, [2][]byte{password, alternate}[n&1])
	}
	sum := digest(h, parts...)
	password = cycle(digest(h, bytes.Repeat(password, len(password))), len(password))
	salt = cycle(digest(h, bytes.Repeat(salt, 16+int(sum[0]))), len(salt))
	sum, err := stretch(ctx, h, sum, password, salt, o.Rounds)
	if err != nil {
		return "", err
	}
	if o.Rounds == implicitRounds {
		return fmt.Sprintf("$%d$%s$%s", c.id, o.Salt, encode(sum, c.order)), nil
	}
	return fmt.Sprintf("$%d$rounds=%d$%s$%s", c.id, o.Rounds, o.Salt, encode(sum, c.order)), nil
}

// An md5Crypt is the prefix of a variant, which also goes into the digest.
type md5Crypt string

func (c md5Crypt) hash(ctx context.Context, password []byte, o Options) (string, error) {
	h, salt := md5.New(), []byte(o.Salt)
	parts := [][]byte{password, []byte(c), salt, cycle(digest(h, password, salt, password), len(password))}
	for n := len(password); n > 0; n >>= 1 {
		parts = append(parts, [2][]byte{password[:1], {0}}[n&1])
	}
	sum, err := stretch(ctx, h, digest(h, parts...), password, salt, o.Rounds)
	if err != nil {
		return "", err
	}
	return string(c) + o.Salt + "$" + encode(sum, md5Order), nil
}

func ldapSHA1(ctx context.Context, password []byte, _ Options) (string, error) {
	return "{SHA}" + base64.StdEncoding.EncodeToString(digest(sha1.New(), password)), context.Cause(ctx)
}

// stretch runs the rounds, which MD5 and SHA have in common.
func stretch(ctx context.Context, h hash.Hash, sum, password, salt []byte, rounds int) ([]byte, error) {
	if err := limit.TemplateSteps.Check(rounds); err != nil {
		return nil, err
	}
	for i := range rounds {
		if i%1024 == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		first, last := sum, password
		if i%2 != 0 {
			first, last = password, sum
		}
		h.Reset()
		h.Write(first)
		if i%3 != 0 {
			h.Write(salt)
		}
		if i%7 != 0 {
			h.Write(password)
		}
		h.Write(last)
		sum = h.Sum(sum[:0])
	}
	return sum, nil
}

func digest(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// cycle repeats block up to the given length.
func cycle(block []byte, length int) []byte {
	return bytes.Repeat(block, length/len(block)+1)[:length]
}

// encode is crypt's base 64, which takes the low bits first.
func encode(sum, order []byte) string {
	var out []byte
	pending, bits := 0, 0
	for _, i := range order {
		pending |= int(sum[i]) << bits
		for bits += 8; bits >= 6; bits -= 6 {
			out = append(out, alphabet[pending&63])
			pending >>= 6
		}
	}
	return string(append(out, alphabet[pending]))
}
