package filters

import (
	"errors"
	"io"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/internal/vault"
	"github.com/playbook-operator/playbook-operator/modules/internal/crypt"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var secretFilters = []plugin.Filter{
	{
		Name: "password_hash", Doc: "Hashes a password for crypt(3) or htpasswd.", Volatile: true,
		Signature: takes(optional("hashtype", "sha512"), optional("salt", nil), optional("salt_size", nil), optional("rounds", nil), optional("ident", nil)),
		Apply:     passwordHash,
	},
	{
		Name: "vault", Doc: "Encrypts text as an Ansible Vault.", Volatile: true,
		Signature: takes(required("secret"), optional("salt", nil), optional("vault_id", "filter_default"), optional("wrap_object", false)),
		Apply:     encrypt,
	},
	{
		Name: "unvault", Doc: "Decrypts an Ansible Vault. Other text passes through.",
		Signature: takes(required("secret"), optional("vault_id", "filter_default")), Apply: decrypt,
	},
}

func passwordHash(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	password, scheme := r.text(input, "the password"), r.text(args.Values[0], "hashtype")
	if isNewer(scope) && !crypt.HasShortName(scheme) && r.err == nil {
		return nil, errors.New("hashtype is not in the list of supported passlib algorithms: md5, blowfish, sha256, sha512")
	}
	options := crypt.Options{
		Scheme:   crypt.FullName(scheme),
		SaltSize: r.integerOr(args.Values[2], "salt_size", 0),
		Rounds:   r.integerOr(numeric(args.Values[3]), "rounds", 0),
		Ident:    r.textOr(args.Values[4], "ident", ""),
	}
	if value.Truth(args.Values[1]) {
		options.Salt = asText(args.Values[1])
	}
	if r.err != nil {
		return nil, r.err
	}
	return crypt.Hash(scope.Context(), scope.Host().Random(), password, options)
}

const vaultSaltSize = 32

func encrypt(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	r.require(isText(args.Values[0]), "Secret passed is required to be a string", args.Values[0])
	r.require(isText(input), "Can only vault strings", input)
	if value.Truth(args.Values[3]) {
		r.check(errors.New("wrap_object is not supported: the result is always text"))
	}
	plain, secret, salt, id := asText(input), asText(args.Values[0]), []byte(asText(args.Values[1])), ""
	if value.Truth(args.Values[2]) {
		id = asText(args.Values[2])
	}
	if args.Values[1] == nil {
		salt = make([]byte, vaultSaltSize)
		_, err := io.ReadFull(scope.Host().Random(), salt)
		r.check(err)
	}
	if len(salt) == 0 {
		r.check(failf("Empty or invalid salt passed to encrypt()"))
	}
	if r.fits(0, len(plain), 4); r.err != nil {
		return nil, r.err
	}
	sealed, err := vault.Encrypt([]byte(plain), []byte(secret), salt, id)
	return string(sealed), err
}

func decrypt(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	r.require(isText(args.Values[0]), "Secret passed is required to be as string", args.Values[0])
	r.require(isText(input), "Vault should be in the form of a string", input)
	sealed, secret := []byte(asText(input)), asText(args.Values[0])
	if r.err != nil || !vault.IsEncrypted(sealed) {
		return input, r.err
	}
	plain, err := vault.Decrypt(sealed, []byte(secret))
	if err != nil {
		return nil, failf("Unable to decrypt: Decryption failed: %w", err)
	}
	scope.Host().AddSecret(string(plain))
	return taint.MarkOrigin(string(plain), trait.Secret), nil
}
