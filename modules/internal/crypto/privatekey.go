package crypto

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"fmt"
	"io"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var privateKey = &artifact{
	name:   "openssl_privatekey",
	doc:    "a private key",
	field:  "privatekey",
	secret: true,
	args: []plugin.Arg{
		{Name: "type", Type: plugin.String, Default: "RSA", Choices: []value.Value{"RSA", "ECC", "Ed25519", "X25519"}},
		{Name: "size", Type: plugin.Int, Default: 4096},
		{Name: "curve", Type: plugin.String, Choices: []value.Value{"secp224r1", "secp256r1", "secp384r1", "secp521r1"}},
		{Name: "passphrase", Type: plugin.String, Secret: true},
		{Name: "cipher", Type: plugin.String},
		{Name: "format", Type: plugin.String, Default: "auto_ignore", Choices: []value.Value{pkcs1, pkcs8, raw, "auto", "auto_ignore"}},
		{Name: "format_mismatch", Type: plugin.String, Default: "regenerate", Choices: []value.Value{"regenerate", "convert"}},
		{
			Name: "regenerate", Type: plugin.String, Default: "full_idempotence",
			Choices: []value.Value{"never", "fail", "partial_idempotence", "full_idempotence", "always"},
		},
	},
	pipeArgs: []plugin.Arg{
		{Name: "content_base64", Type: plugin.Bool, Default: false},
		{Name: "return_current_key", Type: plugin.Bool, Default: false},
	},
	rules:    plugin.Rules{RequiredIf: []plugin.RequiredIf{{Name: "type", Is: "ECC", Requires: []string{"curve"}}}},
	converge: convergeKey,
	absent: func(args *value.Map) *value.Map {
		return value.MapOf("type", args.Dig("type"), "size", args.Dig("size"), "fingerprint", nil)
	},
}

func convergeKey(ctx context.Context, call *plugin.Call, data []byte) ([]byte, *value.Map, error) {
	args, random := call.Args, call.Host().Random()
	if cipher := args.String("cipher"); args.Bool("passphrase") && cipher != "" && cipher != "auto" {
		return nil, nil, failf(`Cryptography backend can only use "auto" for cipher option.`)
	}
	k, rewrite, err := keyToKeep(args, data)
	if k == nil && err == nil {
		k, err = generateKey(ctx, args, hosting.Of(call))
		rewrite = true
	}
	if rewrite && err == nil {
		data, err = encodeKey(k, wantedFormat(args, k), args.String("passphrase"), random)
	}
	if err != nil {
		return nil, nil, err
	}
	fingerprints, err := keyFingerprints(k.Public())
	result := value.MapOf("type", args.Dig("type"), "size", args.Dig("size"), "fingerprint", fingerprints)
	if args.String("type") == "ECC" {
		result.Set("curve", args.Dig("curve"))
	}
	return data, result, err
}

// keyToKeep returns the key in data, or nil if a new one is due. convert says
// that it is to be written again in another format.
func keyToKeep(args *value.Map, data []byte) (k key, convert bool, err error) {
	policy := args.String("regenerate")
	if data == nil || policy == "always" {
		return nil, false, nil
	}
	k, format, err := parseKey(data, args.String("passphrase"))
	if findPEM(data, "") == nil {
		k, err = rawKey(args.String("type"), data)
		format = raw
	}
	if err != nil && policy == "full_idempotence" {
		return nil, false, nil
	} else if err != nil {
		return nil, false, failf("Unable to read the key. Will not proceed. %w; force, or regenerate: full_idempotence, would replace it", err)
	}
	wrongFormat := args.String("format") != "auto_ignore" && format != wantedFormat(args, k)
	convert = wrongFormat && args.String("format_mismatch") == "convert"
	switch {
	case policy == "never", keyFits(args, k) && (!wrongFormat || convert):
		return k, convert, nil
	case policy == "fail" && keyFits(args, k):
		return nil, false, failf("Key has wrong format. Will not proceed. Set force, another value of regenerate, or format_mismatch: convert")
	case policy == "fail":
		return nil, false, failf("Key has wrong type and/or size. Will not proceed. Set force, or another value of regenerate")
	}
	return nil, false, nil
}

func keyFits(args *value.Map, k key) bool {
	switch public := k.Public().(type) {
	case *rsa.PublicKey:
		return args.String("type") == "RSA" && public.N.BitLen() == args.Int("size")
	case *ecdsa.PublicKey:
		return args.String("type") == "ECC" && curveName(public.Curve) == args.String("curve")
	default:
		return args.String("type") == keyType(public)
	}
}

func wantedFormat(args *value.Map, k key) string {
	switch format := args.String("format"); {
	case !strings.HasPrefix(format, "auto"):
		return format
	case nativeFormat(k) == raw:
		return pkcs8
	}
	return pkcs1
}

func generateKey(ctx context.Context, args *value.Map, host *hosting.Host) (key, error) {
	switch kind, random := args.String("type"), host.Random(); kind {
	case "RSA":
		return generateRSA(ctx, args.Int("size"), host)
	case "ECC":
		if host.Entropy != nil {
			return seededECDSA(curves[args.String("curve")], random)
		}
		return ecdsa.GenerateKey(curves[args.String("curve")], random)
	default:
		seed := make([]byte, ed25519.SeedSize)
		if _, err := io.ReadFull(random, seed); err != nil {
			return nil, err
		}
		return rawKey(kind, seed)
	}
}

// A larger key takes minutes, and the search for one cannot be stopped.
const maxRSABits = 8192

// generateRSA returns when ctx ends, and leaves the search to end by itself.
func generateRSA(ctx context.Context, size int, host *hosting.Host) (key, error) {
	if size < 1024 || size > maxRSABits {
		return nil, fmt.Errorf("size must be from 1024 to %d, got %d", maxRSABits, size)
	}
	if host.Entropy != nil {
		return seededRSA(ctx, size, host.Entropy)
	}
	var generated *rsa.PrivateKey
	done := make(chan error, 1)
	go func() {
		var err error
		generated, err = rsa.GenerateKey(host.Random(), size)
		done <- err
	}()
	select {
	case err := <-done:
		return generated, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
