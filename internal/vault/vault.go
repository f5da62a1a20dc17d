// Package vault reads and writes Ansible Vault text, formats 1.1 and 1.2.
package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

const (
	magic      = "$ANSIBLE_VAULT"
	iterations = 10_000
	keySize    = 32
	lineLength = 80
)

// ErrWrongPassword is the error for a vault that the password does not open.
var ErrWrongPassword = errors.New("the vault password is wrong, or the vault was altered")

var errDamaged = errors.New("the vault text is damaged")

// IsEncrypted reports whether data starts as a vault does.
func IsEncrypted(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Encrypt returns plain as a vault. id may be empty.
func Encrypt(plain, password, salt []byte, id string) ([]byte, error) {
	stream, sign, err := keys(password, salt)
	if err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	sealed := slices.Concat(plain, bytes.Repeat([]byte{byte(padding)}, padding))
	stream.XORKeyStream(sealed, sealed)

	out := []byte(magic + ";1.1;AES256\n")
	if id != "" && id != "default" {
		out = []byte(magic + ";1.2;AES256;" + id + "\n")
	}
	body := hex.AppendEncode(nil, fmt.Appendf(nil, "%x\n%x\n%x", salt, sign(sealed), sealed))
	for line := range slices.Chunk(body, lineLength) {
		out = append(append(out, line...), '\n')
	}
	return out, nil
}

// Decrypt returns the contents of a vault.
func Decrypt(data, password []byte) ([]byte, error) {
	header, body, _ := bytes.Cut(data, []byte("\n"))
	if fields := bytes.Split(header, []byte(";")); len(fields) < 3 || string(bytes.TrimSpace(fields[2])) != "AES256" {
		return nil, errors.New("the vault's first line does not name the AES256 cipher")
	}
	body, err := hex.AppendDecode(nil, bytes.Join(bytes.Fields(body), nil))
	parts := bytes.Split(body, []byte("\n"))
	if err != nil || len(parts) != 3 {
		return nil, errDamaged
	}
	for i, part := range parts {
		if parts[i], err = hex.AppendDecode(nil, part); err != nil {
			return nil, errDamaged
		}
	}
	salt, signature, text := parts[0], parts[1], parts[2]
	stream, sign, err := keys(password, salt)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(sign(text), signature) {
		return nil, ErrWrongPassword
	}
	stream.XORKeyStream(text, text)
	if len(text) == 0 || int(text[len(text)-1]) > len(text) {
		return nil, errDamaged
	}
	return text[:len(text)-int(text[len(text)-1])], nil
}

func keys(password, salt []byte) (stream cipher.Stream, sign func([]byte) []byte, err error) {
	derived, err := pbkdf2.Key(sha256.New, string(password), salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return nil, nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, nil, err
	}
	return cipher.NewCTR(block, derived[2*keySize:]), func(text []byte) []byte {
		mac := hmac.New(sha256.New, derived[keySize:2*keySize])
		mac.Write(text)
		return mac.Sum(nil)
	}, nil
}
