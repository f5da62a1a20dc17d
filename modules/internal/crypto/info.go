package crypto

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"io/fs"
	"math/big"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// infoModule declares a module that describes what its path or content holds.
func infoModule(name, doc string, args []plugin.Arg, describe func(call *plugin.Call) (*value.Map, error)) *plugin.Module {
	return &plugin.Module{
		Name:      collection + name,
		Doc:       doc,
		Args:      append(args, backendArg),
		Rules:     oneSource(""),
		CheckMode: true,
		Run:       func(_ context.Context, call *plugin.Call) (*value.Map, error) { return describe(call) },
	}
}

var nameEncodingArg = plugin.Arg{Name: "name_encoding", Type: plugin.String, Choices: []value.Value{"ignore", "idna", "unicode"}}

var (
	privateKeyInfoModule = infoModule("openssl_privatekey_info", "Describes a private key.",
		append(keyArgs(""),
			plugin.Arg{Name: "check_consistency", Type: plugin.Bool, Default: false},
			plugin.Arg{Name: "return_private_key_data", Type: plugin.Bool, Default: false},
		), privateKeyInfo)
	publicKeyInfoModule = infoModule("openssl_publickey_info", "Describes a public key.",
		sourceArgs("", false), publicKeyInfo)
	requestInfoModule = infoModule("openssl_csr_info", "Describes a certificate signing request.",
		append(sourceArgs("", false), nameEncodingArg), requestInfo)
	certificateInfoModule = infoModule("x509_certificate_info", "Describes a certificate, and tells when it is valid.",
		append(sourceArgs("", false), nameEncodingArg, plugin.Arg{Name: "valid_at", Type: plugin.Dict}), certificateInfo)
)

func privateKeyInfo(call *plugin.Call) (*value.Map, error) {
	k, err := loadKey(call, "")
	_, unreadable := errors.AsType[*fs.PathError](err)
	result := value.MapOf("can_load_key", !unreadable, "can_parse_key", err == nil, "key_is_consistent", nil)
	if err != nil {
		return result, err
	}
	if call.Args.Bool("check_consistency") {
		result.Set("key_is_consistent", true) // Go parses no key that is not.
	}
	if call.Args.Bool("return_private_key_data") {
		numbers := privateNumbers(k)
		for _, n := range numbers.All() {
			call.Host().AddSecret(value.Str(n))
		}
		result.Set("private_data", numbers)
	}
	return result, describeKey(result, k.Public(), "type", "public_data")
}

func privateNumbers(k key) *value.Map {
	switch k := k.(type) {
	case *rsa.PrivateKey:
		return value.MapOf("p", value.Integer(k.Primes[0]), "q", value.Integer(k.Primes[1]), "exponent", value.Integer(k.D))
	case *ecdsa.PrivateKey:
		scalar, _ := k.Bytes() // A key that was parsed is valid.
		return value.MapOf("multiplier", unsigned(scalar))
	}
	return value.NewMap(0)
}

func publicNumbers(public crypto.PublicKey) *value.Map {
	switch public := public.(type) {
	case *rsa.PublicKey:
		return value.MapOf("size", public.N.BitLen(), "modulus", value.Integer(public.N), "exponent", public.E)
	case *ecdsa.PublicKey:
		if point, err := public.Bytes(); err == nil {
			x, y := point[1:1+len(point)/2], point[1+len(point)/2:]
			return value.MapOf("curve", curveName(public.Curve), "x", unsigned(x), "y", unsigned(y), "exponent_size", public.Params().BitSize)
		}
	}
	return value.NewMap(0)
}

func unsigned(data []byte) value.Value { return value.Integer(new(big.Int).SetBytes(data)) }

// describeKey adds a public key to result. The modules name two fields differently.
func describeKey(result *value.Map, public crypto.PublicKey, typeField, dataField string) error {
	der, err := x509.MarshalPKIXPublicKey(public)
	result.Update(value.MapOf(
		"public_key", string(toPEM("PUBLIC KEY", der)), "public_key_fingerprints", fingerprintsOf(der),
		typeField, keyType(public), dataField, publicNumbers(public),
	))
	return err
}

func publicKeyInfo(call *plugin.Call) (*value.Map, error) {
	public, err := load(call, "", "public key", func(data []byte) (any, error) {
		if block := findPEM(data, "RSA PUBLIC KEY"); block != nil {
			return x509.ParsePKCS1PublicKey(block.Bytes)
		}
		return x509.ParsePKIXPublicKey(toDER(data, "PUBLIC KEY"))
	})
	if err != nil {
		return nil, err
	}
	fingerprints, err := keyFingerprints(public)
	return value.MapOf("fingerprints", fingerprints, "type", keyType(public), "public_data", publicNumbers(public)), err
}

func requestInfo(call *plugin.Call) (*value.Map, error) {
	request, err := load(call, "", "CSR", parseRequest)
	if err != nil {
		return nil, err
	}
	result := describeExtensions(request.Extensions)
	describeName(result, "subject", request.RawSubject)
	describeNameConstraints(result, request.Extensions)
	recodeNames(result, call.Args.String("name_encoding"))
	signatureErr := request.CheckSignature()
	result.Set("signature_valid", signatureErr == nil)
	return result, cmp.Or(signatureErr, describeKey(result, request.PublicKey, "public_key_type", "public_key_data"))
}

var signatureNames = vocabulary{
	"1.2.840.113549.1.1.4": {"md5WithRSAEncryption"}, "1.2.840.113549.1.1.5": {"sha1WithRSAEncryption"},
	"1.2.840.113549.1.1.10": {"rsassaPss"}, "1.2.840.113549.1.1.11": {"sha256WithRSAEncryption"},
	"1.2.840.113549.1.1.12": {"sha384WithRSAEncryption"}, "1.2.840.113549.1.1.13": {"sha512WithRSAEncryption"},
	"1.2.840.10045.4.1": {"ecdsa-with-SHA1"}, "1.2.840.10045.4.3.2": {"ecdsa-with-SHA256"},
	"1.2.840.10045.4.3.3": {"ecdsa-with-SHA384"}, "1.2.840.10045.4.3.4": {"ecdsa-with-SHA512"},
	"1.3.101.112": {"ED25519"},
}

// signatureName reads the certificate itself, as Go has no name for an algorithm that it cannot check.
func signatureName(c *x509.Certificate) string {
	algorithm := children(c.Raw)[1] // A certificate that was parsed has one.
	return signatureNames.name(dotted(elements(algorithm.Bytes)[0].Bytes))
}

func certificateInfo(call *plugin.Call) (*value.Map, error) {
	c, err := load(call, "", "certificate", parseCertificate)
	if err != nil {
		return nil, err
	}
	now, validAt := call.Host().Now(), value.NewMap(0)
	for name, text := range call.Args.Map("valid_at").All() {
		at, err := parseTime("valid_at."+value.Str(name), value.Str(text), now)
		if err != nil {
			return nil, err
		}
		validAt.Set(name, !at.Before(c.NotBefore) && !at.After(c.NotAfter))
	}
	result := describeExtensions(c.Extensions)
	describeName(result, "subject", c.RawSubject)
	describeName(result, "issuer", c.RawIssuer)
	recodeNames(result, call.Args.String("name_encoding"))
	result.Update(value.MapOf(
		"version", c.Version, "serial_number", value.Integer(c.SerialNumber), "fingerprints", fingerprintsOf(c.Raw),
		"signature_algorithm", signatureName(c),
		"not_before", c.NotBefore.Format(timeLayout), "not_after", c.NotAfter.Format(timeLayout),
		"expired", c.NotAfter.Before(now), "valid_at", validAt,
		"ocsp_uri", firstOrNone(c.OCSPServer), "issuer_uri", firstOrNone(c.IssuingCertificateURL),
	))
	return result, describeKey(result, c.PublicKey, "public_key_type", "public_key_data")
}

func firstOrNone(texts []string) value.Value {
	if len(texts) == 0 {
		return nil
	}
	return texts[0]
}

func describeName(result *value.Map, field string, der []byte) {
	attributes, byName := decodeName(der), value.NewMap(0)
	for _, a := range attributes {
		byName.Set(a.name, a.text)
	}
	result.Update(value.MapOf(field, byName, field+"_ordered", attributePairs(attributes)))
}
