package playbook

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/internal/vault"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// ErrVaultPasswordFile is wrapped by the error for a password file that gives no password.
var ErrVaultPasswordFile = errors.New("cannot get the vault password")

// ErrNoVaultPassword is the error for a vault when no password was given.
var ErrNoVaultPassword = errors.New("the text is vault-encrypted and no password was given: pass --vault-password-file, or set ANSIBLE_VAULT_PASSWORD_FILE")

// A keyring opens vaults, and remembers what came out so that runs can mask it.
type keyring struct {
	passwords func() ([]string, error)

	mu       sync.RWMutex
	revealed []string
	known    map[string]bool
}

func newKeyring(settings *Settings) *keyring {
	return &keyring{known: map[string]bool{}, passwords: sync.OnceValues(func() ([]string, error) {
		var passwords []string
		for _, path := range settings.VaultPasswordFiles {
			password, err := readPassword(settings.Abs(path), !settings.NoVaultScripts)
			if err != nil {
				return nil, fmt.Errorf("%w: %w", ErrVaultPasswordFile, err)
			}
			passwords = append(passwords, password)
		}
		return passwords, nil
	})}
}

// readPassword reads a password file, or runs it if it is a script.
func readPassword(path string, mayRun bool) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if _, notProgram := exec.LookPath(path); notProgram == nil && strings.HasPrefix(string(text), "#!") {
		if !mayRun {
			return "", fmt.Errorf("%s is a script; if you trust it, add --allow programs", path)
		}
		if text, err = exec.Command(path).Output(); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	password := strings.TrimSpace(string(text))
	if password == "" {
		return "", fmt.Errorf("%s gives an empty password", path)
	}
	return password, nil
}

// Revealed lists the values decrypted so far. The list only ever grows.
func (l *Loader) Revealed() []string {
	l.keyring.mu.RLock()
	defer l.keyring.mu.RUnlock()
	return l.keyring.revealed
}

// IsRevealed reports whether text is among Revealed.
func (l *Loader) IsRevealed(text string) bool {
	l.keyring.mu.RLock()
	defer l.keyring.mu.RUnlock()
	return l.keyring.known[text]
}

func (k *keyring) decrypt(text string) ([]byte, error) {
	passwords, err := k.passwords()
	if err != nil {
		return nil, err
	}
	err = ErrNoVaultPassword
	for _, password := range passwords {
		var plain []byte
		if plain, err = vault.Decrypt([]byte(text), []byte(password)); err == nil {
			return plain, nil
		}
	}
	return nil, err
}

// remember adds the text anywhere in v to what has been revealed.
func (k *keyring) remember(v value.Value) {
	switch v := v.(type) {
	case *value.Map:
		for _, item := range v.All() {
			k.remember(item)
		}
	case *value.List:
		for _, item := range v.Items() {
			k.remember(item)
		}
	case string, value.Text:
		k.mu.Lock()
		defer k.mu.Unlock()
		if text := value.Str(v); !k.known[text] {
			k.known[text] = true
			k.revealed = append(k.revealed, text)
		}
	}
}

// A sealedText is a !vault value. It is decrypted when a template first reads it.
type sealedText struct{ open func() (value.Value, error) }

func (k *keyring) seal(path, text string) *sealedText {
	return &sealedText{sync.OnceValues(func() (value.Value, error) {
		decrypted, err := k.decrypt(text)
		if err != nil {
			return nil, &Error{Position: Position{File: path}, Err: err}
		}
		plain := string(decrypted)
		k.remember(plain)
		secret := taint.MarkOrigin(plain, trait.Secret)
		if deep.IsTemplate(plain) {
			secret = taint.MarkData(secret)
		}
		return taint.Decrypted(secret), nil
	})}
}

func (s *sealedText) Resolve() (value.Value, error) { return s.open() }
func (*sealedText) TypeName() string                { return "AnsibleVaultEncryptedUnicode" }
func (*sealedText) Repr() string                    { return "<vault>" }
