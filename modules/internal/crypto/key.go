package crypto

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A key is a private key of one of Go's types.
type key interface{ Public() crypto.PublicKey }

// The formats of a private key. pkcs1 also stands for SEC 1, its like for curves.
const (
	pkcs1 = "pkcs1"
	pkcs8 = "pkcs8"
	raw   = "raw"
)

var curves = map[string]elliptic.Curve{
	"secp224r1": elliptic.P224(), "secp256r1": elliptic.P256(), "secp384r1": elliptic.P384(), "secp521r1": elliptic.P521(),
}

func curveName(curve elliptic.Curve) string { return fmt.Sprintf("secp%dr1", curve.Params().BitSize) }

// keyType returns community.crypto's name for the type of a public key.
func keyType(public crypto.PublicKey) string {
	switch public.(type) {
	case *rsa.PublicKey:
		return "RSA"
	case *ecdsa.PublicKey:
		return "ECC"
	case ed25519.PublicKey:
		return "Ed25519"
	case *ecdh.PublicKey:
		return "X25519"
	}
	return "unknown"
}

func samePublicKey(a, b crypto.PublicKey) bool {
	comparer, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && comparer.Equal(b)
}

var errPassphrase = failf("Wrong or empty passphrase provided for private key")

// parseKey reads a PEM private key, and tells its format.
func parseKey(data []byte, passphrase string) (_ key, format string, err error) {
	block := findPEM(data, "PRIVATE KEY")
	if block == nil {
		return nil, "", failf("Wrong passphrase provided for private key, or private key cannot be parsed: Unable to load PEM file.")
	}
	der, err := decrypt(block, passphrase)
	if err != nil {
		return nil, "", err
	}
	var parsed any
	switch format = pkcs1; block.Type {
	case "RSA PRIVATE KEY":
		parsed, err = x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		parsed, err = x509.ParseECPrivateKey(der)
	default:
		format = pkcs8
		parsed, err = x509.ParsePKCS8PrivateKey(der)
	}
	if err != nil {
		return nil, "", err
	}
	return parsed.(key), format, nil
}

// rawKey reads the 32 bytes of an Ed25519 or X25519 key.
func rawKey(kind string, data []byte) (key, error) {
	switch {
	case kind == "X25519":
		return ecdh.X25519().NewPrivateKey(data)
	case kind == "Ed25519" && len(data) == ed25519.SeedSize:
		return ed25519.NewKeyFromSeed(data), nil
	}
	return nil, errors.New("found no private key")
}

func encodeKey(k key, format, passphrase string, random io.Reader) ([]byte, error) {
	block, err := keyBlock(k, format)
	switch {
	case err != nil:
		return nil, err
	case format == raw && passphrase != "":
		return nil, errors.New("a raw key cannot have a passphrase")
	case format == raw:
		return block.Bytes, nil
	case passphrase != "":
		if block, err = encrypt(block, passphrase, random); err != nil {
			return nil, err
		}
	}
	return pem.EncodeToMemory(block), nil
}

func keyBlock(k key, format string) (*pem.Block, error) {
	if format == pkcs8 {
		der, err := x509.MarshalPKCS8PrivateKey(k)
		return &pem.Block{Type: "PRIVATE KEY", Bytes: der}, err
	}
	if format == nativeFormat(k) {
		switch k := k.(type) {
		case ed25519.PrivateKey:
			return &pem.Block{Bytes: k.Seed()}, nil
		case *ecdh.PrivateKey:
			return &pem.Block{Bytes: k.Bytes()}, nil
		case *rsa.PrivateKey:
			return &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(k)}, nil
		case *ecdsa.PrivateKey:
			der, err := x509.MarshalECPrivateKey(k)
			return &pem.Block{Type: "EC PRIVATE KEY", Bytes: der}, err
		}
	}
	return nil, failf("Cryptography backend cannot serialize the private key in the required format %q: its type is %s", format, keyType(k.Public()))
}

// nativeFormat is the one format besides pkcs8 that suits a key.
func nativeFormat(k key) string {
	if strings.HasSuffix(keyType(k.Public()), "25519") {
		return raw
	}
	return pkcs1
}

// keyArgs declares a private key that a task reads.
func keyArgs(prefix string) []plugin.Arg {
	return append(sourceArgs(prefix, true), plugin.Arg{Name: prefix + "passphrase", Type: plugin.String, Secret: true})
}

func loadKey(call *plugin.Call, prefix string) (key, error) {
	what := "private key"
	if strings.HasPrefix(prefix, ownCA) {
		what = "CA private key"
	}
	return load(call, prefix, what, func(data []byte) (key, error) {
		k, _, err := parseKey(data, call.Args.String(prefix+"passphrase"))
		return k, err
	})
}

var signatures = map[string]x509.SignatureAlgorithm{
	"RSA sha256": x509.SHA256WithRSA, "RSA sha384": x509.SHA384WithRSA, "RSA sha512": x509.SHA512WithRSA,
	"ECC sha256": x509.ECDSAWithSHA256, "ECC sha384": x509.ECDSAWithSHA384, "ECC sha512": x509.ECDSAWithSHA512,
}

func signatureAlgorithm(k key, digest string) (x509.SignatureAlgorithm, error) {
	kind := keyType(k.Public())
	if kind == "Ed25519" {
		return x509.PureEd25519, nil
	}
	algorithm, ok := signatures[kind+" "+digest]
	if !ok {
		return 0, failf("The digest %s is not supported with a key of type %s: use RSA, ECC or Ed25519, and sha256, sha384 or sha512", digest, kind)
	}
	return algorithm, nil
}
