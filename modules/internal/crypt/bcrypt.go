package crypt

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is defined on it

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

var bcryptEncoding = base64.NewEncoding("./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789").WithPadding(base64.NoPadding)

// One round of bcrypt takes about as long as this many of SHA.
const stepsPerExpansion = 64

// bcrypt is written out because x/crypto/bcrypt cannot be given a salt.
func bcrypt(ctx context.Context, password []byte, o Options) (string, error) {
	ident := cmp.Or(strings.Trim(o.Ident, "$"), "2b")
	if !slices.Contains([]string{"2", "2a", "2b", "2y"}, ident) {
		return "", errors.New("ident must be 2, 2a, 2b or 2y")
	}
	if ident != "2" || len(password) == 0 {
		password = append(password, 0)
	}
	if err := limit.TemplateSteps.Check(stepsPerExpansion << o.Rounds); err != nil {
		return "", err
	}
	salt, err := bcryptEncoding.DecodeString(o.Salt)
	if err != nil {
		return "", err
	}
	cipher, err := blowfish.NewSaltedCipher(password, salt)
	if err != nil {
		return "", err
	}
	for range 1 << o.Rounds {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		blowfish.ExpandKey(password, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for block := range slices.Chunk(text, blowfish.BlockSize) {
		for range 64 {
			cipher.Encrypt(block, block)
		}
	}
	return fmt.Sprintf("$%s$%02d$%s%s", ident, o.Rounds, bcryptEncoding.EncodeToString(salt), bcryptEncoding.EncodeToString(text[:23])), nil
}
