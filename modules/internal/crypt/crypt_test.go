package crypt

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	xbcrypt "golang.org/x/crypto/bcrypt"
)

// The other schemes have cases recorded from Ansible. These hashes are from
// Python's bcrypt 5.0, with which Ansible's passlib does not work.
func TestBcryptAgreesWithPython(t *testing.T) {
	for password, want := range map[string]string{
		"pw":                    "$2b$04$abcdefghijklmnopqrstuuyvPXIbu7xe6/CED2DzX8z6Si09MlzlW",
		strings.Repeat("é", 36): "$2y$04$123456789012345678901uzOLxWUCLOG/AtHZhJYMY33cJ0RwDTIO",
	} {
		got, err := Hash(t.Context(), nil, password, Options{Scheme: "bcrypt", Ident: want[1:3], Rounds: 4, Salt: want[7:29]})
		if got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestBcryptWithARandomSaltVerifies(t *testing.T) {
	hash, err := Hash(t.Context(), rand.Reader, "pw", Options{Scheme: "bcrypt", Rounds: 4})
	if err := errors.Join(err, xbcrypt.CompareHashAndPassword([]byte(hash), []byte("pw"))); err != nil {
		t.Error(err)
	}
}

func TestHashObeysItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for scheme := range schemes {
		if _, err := Hash(ctx, rand.Reader, "pw", Options{Scheme: scheme}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", scheme, err)
		}
	}
}
