package filters

import (
	"cmp"
	"crypto"
	_ "crypto/md5"    // registers a digest
	_ "crypto/sha1"   // registers a digest
	_ "crypto/sha256" // registers a digest
	_ "crypto/sha3"   // registers a digest
	_ "crypto/sha512" // registers a digest
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	_ "golang.org/x/crypto/blake2b" // registers a digest
	_ "golang.org/x/crypto/blake2s" // registers a digest

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var base64Arguments = takes(optional("encoding", "utf-8"), optional("urlsafe", nil))

var encodeFilters = []plugin.Filter{
	{Name: "b64encode", Doc: "Encodes in base64.", Signature: base64Arguments, Apply: base64Encode},
	{Name: "b64decode", Doc: "Decodes base64, skipping other characters.", Signature: base64Arguments, Apply: base64Decode},
	{
		Name: "hash", Doc: "Gives a digest in hexadecimal: MD5, SHA-1, SHA-2, SHA-3 or BLAKE2.", Signature: takes(optional("hashtype", "sha1")),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			name := strings.Replace(strings.ToLower(value.Str(args.Values[0])), "sha-", "sha", 1)
			return digestBy(strings.ReplaceAll(name, "-", "_"))(scope, input, args)
		},
	},
	{Name: "md5", Doc: "Gives the MD5 digest.", Apply: digestBy("md5")},
	{Name: "sha1", Aliases: []string{"checksum"}, Doc: "Gives the SHA-1 digest.", Apply: digestBy("sha1")},
	{
		Name: "to_uuid", Doc: "Gives the version 5 UUID of a name.", Signature: takes(optional("namespace", "361E6D51-FAEC-444A-9079-341386DA8E2E")),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			namespace, err := uuid.Parse(strings.Trim(value.Str(args.Values[0]), "{}"))
			if err != nil {
				return nil, failf("Invalid value for 'namespace': badly formed hexadecimal UUID string")
			}
			return uuid.NewSHA1(namespace, []byte(asText(input))).String(), nil
		},
	},
}

var digests = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384,
	"sha512": crypto.SHA512, "sha512_224": crypto.SHA512_224, "sha512_256": crypto.SHA512_256,
	"sha3_224": crypto.SHA3_224, "sha3_256": crypto.SHA3_256, "sha3_384": crypto.SHA3_384, "sha3_512": crypto.SHA3_512,
	"blake2b": crypto.BLAKE2b_512, "blake2s": crypto.BLAKE2s_256,
}

func digestBy(name string) filterFunc {
	return func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
		algorithm, ok := digests[name]
		if !ok {
			return nil, fmt.Errorf("unsupported hash type: use one of %s", strings.Join(slices.Sorted(maps.Keys(digests)), ", "))
		}
		h := algorithm.New()
		h.Write([]byte(asText(input)))
		return hex.EncodeToString(h.Sum(nil)), nil
	}
}

func base64Encode(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	if !value.Equal(args.Values[0], "utf-8") && !is[value.Bytes](input) {
		input = r.method(scope, r.printed(input), "encode", args.Values[0])
	}
	octets, alphabet := asText(input), base64.StdEncoding
	if r.newArgument(scope, args.Values[1], "urlsafe"); value.Truth(args.Values[1]) {
		alphabet = base64.URLEncoding
	}
	if r.fits(base64.StdEncoding.EncodedLen(len(octets)), 0, 0); r.err != nil {
		return nil, r.err
	}
	return alphabet.EncodeToString([]byte(octets)), nil
}

func base64Decode(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	encoded := asText(input)
	if r.newArgument(scope, args.Values[1], "urlsafe"); value.Truth(args.Values[1]) {
		encoded = strings.NewReplacer("-", "+", "_", "/").Replace(encoded)
	}
	digits, ok := base64Digits(encoded)
	octets, err := base64.RawStdEncoding.AppendDecode(nil, digits)
	if !ok || err != nil {
		return nil, cmp.Or(r.err, errors.New("the input is not base64: Incorrect padding"))
	}
	if value.Equal(args.Values[0], "utf-8") {
		return string(octets), r.err
	}
	text := r.method(scope, value.Bytes(octets), "decode", args.Values[0])
	return text, r.err
}

// base64Digits picks out the digits as Python does, up to the first complete padding.
func base64Digits(text string) (digits []byte, complete bool) {
	digits = make([]byte, 0, len(text))
	padding := 0
	for _, c := range []byte(text) {
		if isAlphanumeric(c) || c == '+' || c == '/' {
			digits, padding = append(digits, c), 0
		} else if c == '=' && len(digits)%4 >= 2 {
			if padding++; len(digits)%4+padding == 4 {
				return digits, true
			}
		}
	}
	return digits, len(digits)%4 == 0
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
