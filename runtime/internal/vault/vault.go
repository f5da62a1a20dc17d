// Package vault decrypts Ansible Vault's format, versions 1.1 and 1.2.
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
	"strings"
)

const (
	header     = "$ANSIBLE_VAULT;"
	iterations = 10_000
	keyBytes   = 32
)

// The reasons why a well-formed vault stays shut.
var (
	ErrNoPassword    = errors.New("the text is vault-encrypted and no password was given: pass --vault-password-file, or set ANSIBLE_VAULT_PASSWORD_FILE")
	ErrWrongPassword = errors.New("decryption failed: no vault password that was given opens this text")
)

var errDamaged = errors.New("the vault-encrypted text is damaged: encrypt it again with ansible-vault")

// IsEncrypted reports whether text starts with a vault's header.
func IsEncrypted(text []byte) bool { return bytes.HasPrefix(text, []byte(header)) }

// Decrypt opens text with the first password that fits.
func Decrypt(text string, passwords []string) ([]byte, error) {
	salt, signature, sealed, err := unpack(text)
	if err != nil {
		return nil, err
	}
	if len(passwords) == 0 {
		return nil, ErrNoPassword
	}
	for _, password := range passwords {
		keys, err := pbkdf2.Key(sha256.New, password, salt, iterations, 2*keyBytes+aes.BlockSize)
		if err != nil {
			return nil, err
		}
		mac := hmac.New(sha256.New, keys[keyBytes:2*keyBytes])
		mac.Write(sealed)
		if hmac.Equal(mac.Sum(nil), signature) {
			return open(sealed, keys[:keyBytes], keys[2*keyBytes:])
		}
	}
	return nil, ErrWrongPassword
}

// unpack reads the header line, then three hexadecimal lines that are
// themselves written in hexadecimal.
func unpack(text string) (salt, signature, sealed []byte, err error) {
	first, body, _ := strings.Cut(strings.TrimSpace(text), "\n")
	fields := strings.Split(strings.TrimSpace(first), ";")
	if !strings.HasPrefix(first, header) || len(fields) < 3 {
		return nil, nil, nil, errDamaged
	}
	if fields[2] != "AES256" {
		return nil, nil, nil, fmt.Errorf("the vault cipher %q is not supported: encrypt the text again with ansible-vault", fields[2])
	}
	lines, err := hex.DecodeString(strings.Join(strings.Fields(body), ""))
	parts := bytes.Split(lines, []byte("\n"))
	if err != nil || len(parts) != 3 {
		return nil, nil, nil, errDamaged
	}
	for i, part := range parts {
		if parts[i], err = hex.AppendDecode(nil, part); err != nil {
			return nil, nil, nil, errDamaged
		}
	}
	return parts[0], parts[1], parts[2], nil
}

func open(sealed, key, counter []byte) ([]byte, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	padded := make([]byte, len(sealed))
	cipher.NewCTR(block, counter).XORKeyStream(padded, sealed)
	if len(padded) == 0 || int(padded[len(padded)-1]) > len(padded) {
		return nil, errDamaged
	}
	return padded[:len(padded)-int(padded[len(padded)-1])], nil
}
