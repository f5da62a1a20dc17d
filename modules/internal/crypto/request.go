package crypto

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// subjectArgs are the arguments for single parts of a subject, in the order of
// those parts. The first alias is the attribute's name.
var subjectArgs = []plugin.Arg{
	{Name: "country_name", Aliases: []string{"C", "countryName"}, Type: plugin.String},
	{Name: "state_or_province_name", Aliases: []string{"ST", "stateOrProvinceName"}, Type: plugin.String},
	{Name: "locality_name", Aliases: []string{"L", "localityName"}, Type: plugin.String},
	{Name: "organization_name", Aliases: []string{"O", "organizationName"}, Type: plugin.String},
	{Name: "organizational_unit_name", Aliases: []string{"OU", "organizationalUnitName"}, Type: plugin.String},
	{Name: "common_name", Aliases: []string{"CN", "commonName"}, Type: plugin.String},
	{Name: "email_address", Aliases: []string{"emailAddress", "E"}, Type: plugin.String},
}

// extensionArgs declares an extension's argument, and the one that makes it critical.
func extensionArgs(name string, kind plugin.Type, aliases ...string) []plugin.Arg {
	critical := plugin.Arg{Name: name + "_critical", Type: plugin.Bool, Default: false}
	for _, alias := range aliases {
		critical.Aliases = append(critical.Aliases, alias+"_critical")
	}
	return []plugin.Arg{{Name: name, Aliases: aliases, Type: kind}, critical}
}

var signingRequest = &artifact{
	name:  "openssl_csr",
	doc:   "a certificate signing request",
	field: "csr",
	args: slices.Concat(
		keyArgs("privatekey_"),
		subjectArgs,
		extensionArgs("subject_alt_name", plugin.List, "subjectAltName"),
		extensionArgs("key_usage", plugin.List, "keyUsage"),
		extensionArgs("extended_key_usage", plugin.List, "extKeyUsage", "extendedKeyUsage"),
		extensionArgs("basic_constraints", plugin.List, "basicConstraints"),
		extensionArgs("ocsp_must_staple", plugin.Bool, "ocspMustStaple"),
		[]plugin.Arg{
			{Name: "digest", Type: plugin.String, Default: "sha256"},
			{Name: "version", Type: plugin.Int, Choices: []value.Value{1}},
			{Name: "subject", Type: plugin.Dict},
			{Name: "subject_ordered", Type: plugin.List, Elements: plugin.Dict},
			{Name: "use_common_name_for_san", Aliases: []string{"useCommonNameForSAN"}, Type: plugin.Bool, Default: true},
			{Name: "name_constraints_permitted", Type: plugin.List, Elements: plugin.String},
			{Name: "name_constraints_excluded", Type: plugin.List, Elements: plugin.String},
			{Name: "name_constraints_critical", Type: plugin.Bool, Default: false},
			{Name: "create_subject_key_identifier", Type: plugin.Bool, Default: false},
			{Name: "subject_key_identifier", Type: plugin.String},
			{Name: "authority_key_identifier", Type: plugin.String},
			{Name: "authority_cert_issuer", Type: plugin.List, Elements: plugin.String},
			{Name: "authority_cert_serial_number"},
			{Name: "crl_distribution_points", Type: plugin.List, Elements: plugin.Dict, Options: []plugin.Arg{
				{Name: "full_name", Type: plugin.List, Elements: plugin.String},
				{Name: "crl_issuer", Type: plugin.List, Elements: plugin.String},
				{Name: "relative_name", Unsupported: "give full_name"},
				{Name: "reasons", Unsupported: "a distribution point covers every reason"},
			}},
		},
	),
	rules: plugin.Rules{
		Exclusive: oneSource("privatekey_").Exclusive,
		Together:  [][]string{{"authority_cert_issuer", "authority_cert_serial_number"}},
	},
	converge: convergeRequest,
	absent: func(args *value.Map) *value.Map {
		subject, _ := subjectOf(args) // It is only shown.
		return describeRequest(args, subject)
	},
}

func parseRequest(data []byte) (*x509.CertificateRequest, error) {
	return x509.ParseCertificateRequest(toDER(data, "CERTIFICATE REQUEST"))
}

func convergeRequest(_ context.Context, call *plugin.Call, data []byte) ([]byte, *value.Map, error) {
	args := call.Args
	k, err := loadKey(call, "privatekey_")
	if err != nil {
		return nil, nil, err
	}
	subject, err := subjectOf(args)
	if err != nil {
		return nil, nil, err
	}
	name, nameErr := encodeName(subject)
	extensions, extensionsErr := requestedExtensions(args, altNamesOf(args, subject), k.Public())
	algorithm, algorithmErr := signatureAlgorithm(k, args.String("digest"))
	if err := cmp.Or(nameErr, extensionsErr, algorithmErr); err != nil {
		return nil, nil, err
	}
	result := describeRequest(args, subject)
	if current, err := parseRequest(data); err == nil && current.CheckSignature() == nil && samePublicKey(k.Public(), current.PublicKey) &&
		sameName(current.RawSubject, name, args.Bool("subject_ordered")) && sameExtensions(current.Extensions, extensions) {
		return data, result, nil
	}
	der, err := x509.CreateCertificateRequest(call.Host().Random(), &x509.CertificateRequest{RawSubject: name, ExtraExtensions: extensions, SignatureAlgorithm: algorithm}, signerFor(hosting.Of(call), k))
	return toPEM("CERTIFICATE REQUEST", der), result, err
}

func describeRequest(args *value.Map, subject []attribute) *value.Map {
	return value.MapOf(
		"privatekey", args.Dig("privatekey_path"), "subject", attributePairs(subject), "subjectAltName", listOrNone(altNamesOf(args, subject)),
		"keyUsage", args.Dig("key_usage"), "extendedKeyUsage", args.Dig("extended_key_usage"),
		"basicConstraints", args.Dig("basic_constraints"), "ocspMustStaple", args.Bool("ocsp_must_staple"),
		"name_constraints_permitted", value.Strings(args.Strings("name_constraints_permitted")),
		"name_constraints_excluded", value.Strings(args.Strings("name_constraints_excluded")),
	)
}

func subjectOf(args *value.Map) (subject []attribute, err error) {
	for _, arg := range subjectArgs {
		if args.Bool(arg.Name) {
			subject = append(subject, attribute{arg.Aliases[0], args.String(arg.Name)})
		}
	}
	if args.Bool("subject_ordered") && (len(subject) > 0 || args.Bool("subject")) {
		return nil, errors.New("subject_ordered cannot be combined with any other subject field")
	}
	for _, item := range append([]value.Value{args.Map("subject")}, args.List("subject_ordered")...) {
		fields, _ := item.(*value.Map)
		for name, given := range fields.All() {
			texts := []value.Value{given}
			if list, ok := given.(*value.List); ok {
				texts = list.Items()
			}
			for _, v := range texts {
				text, _ := value.AsString(v)
				if text == "" {
					return nil, failf("Value for %s in subject must not be an empty string, nor of another type", value.Str(name))
				}
				subject = append(subject, attribute{value.Str(name), text})
			}
		}
	}
	return subject, nil
}

func altNamesOf(args *value.Map, subject []attribute) []string {
	if !args.Bool("subject_alt_name") && args.Bool("use_common_name_for_san") {
		for _, a := range subject {
			if a.name == "CN" || a.name == "commonName" {
				return []string{"DNS:" + a.text}
			}
		}
	}
	return args.Strings("subject_alt_name")
}

func attributePairs(attributes []attribute) *value.List {
	pairs := value.NewList()
	for _, a := range attributes {
		pairs.Append(value.NewList(a.name, a.text))
	}
	return pairs
}

func listOrNone(texts []string) value.Value {
	if len(texts) == 0 {
		return nil
	}
	return value.Strings(texts)
}
