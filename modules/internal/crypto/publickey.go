package crypto

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"
	"golang.org/x/crypto/ssh"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var publicKey = &artifact{
	name:     "openssl_publickey",
	doc:      "the public half of a private key",
	field:    "publickey",
	args:     append(keyArgs("privatekey_"), plugin.Arg{Name: "format", Type: plugin.String, Default: "PEM", Choices: []value.Value{"OpenSSH", "PEM"}}),
	rules:    oneSource("privatekey_"),
	converge: convergePublicKey,
	absent: func(args *value.Map) *value.Map {
		return value.MapOf("privatekey", args.Dig("privatekey_path"), "format", args.Dig("format"), "fingerprint", value.NewMap(0))
	},
}

func convergePublicKey(_ context.Context, call *plugin.Call, current []byte) ([]byte, *value.Map, error) {
	k, err := loadKey(call, "privatekey_")
	if err != nil {
		return nil, nil, err
	}
	encode := publicKeyPEM
	if call.Args.String("format") == "OpenSSH" {
		encode = publicKeyLine
	}
	wanted, encodeErr := encode(k.Public())
	if bytes.HasPrefix(current, bytes.TrimSpace(wanted)) { // A comment may follow it.
		wanted = current
	}
	fingerprints, err := keyFingerprints(k.Public())
	result := value.MapOf("privatekey", call.Args.Dig("privatekey_path"), "format", call.Args.Dig("format"), "fingerprint", fingerprints)
	return wanted, result, cmp.Or(encodeErr, err)
}

func publicKeyPEM(public crypto.PublicKey) ([]byte, error) {
	der, err := x509.MarshalPKIXPublicKey(public)
	return toPEM("PUBLIC KEY", der), err
}

func publicKeyLine(public crypto.PublicKey) ([]byte, error) {
	sshKey, err := ssh.NewPublicKey(public)
	if err != nil {
		return nil, err
	}
	return bytes.TrimSpace(ssh.MarshalAuthorizedKey(sshKey)), nil
}

func keyFingerprints(public crypto.PublicKey) (*value.Map, error) {
	der, err := x509.MarshalPKIXPublicKey(public)
	return fingerprintsOf(der), err
}

// fingerprintsOf hashes der with each algorithm that Python guarantees.
func fingerprintsOf(der []byte) *value.Map {
	sum := func(h hash.Hash) string {
		h.Write(der)
		return colonHex(h.Sum(nil))
	}
	wide, narrow := blake2b.Sum512(der), blake2s.Sum256(der)
	return value.MapOf(
		"md5", sum(md5.New()), "sha1", sum(sha1.New()),
		"sha224", sum(sha256.New224()), "sha256", sum(sha256.New()), "sha384", sum(sha512.New384()), "sha512", sum(sha512.New()),
		"sha3_224", sum(sha3.New224()), "sha3_256", sum(sha3.New256()), "sha3_384", sum(sha3.New384()), "sha3_512", sum(sha3.New512()),
		"shake_128", colonHex(sha3.SumSHAKE128(der, 32)), "shake_256", colonHex(sha3.SumSHAKE256(der, 32)),
		"blake2b", colonHex(wide[:]), "blake2s", colonHex(narrow[:]),
	)
}

func colonHex(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("% x", data), " ", ":") }

func parseColonHex(text string) ([]byte, error) {
	return hex.DecodeString(strings.ReplaceAll(text, ":", ""))
}

// keyIdentifier is the SHA-1 of a public key's bits, as RFC 5280 suggests.
func keyIdentifier(public crypto.PublicKey) ([]byte, error) {
	der, err := x509.MarshalPKIXPublicKey(public)
	if err != nil {
		return nil, err
	}
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	_, err = asn1.Unmarshal(der, &info)
	sum := sha1.Sum(info.Key.Bytes)
	return sum[:], err
}
