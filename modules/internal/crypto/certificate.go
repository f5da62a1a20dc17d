package crypto

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const (
	selfSigned = "selfsigned"
	ownCA      = "ownca"
	// timeLayout is ASN.1's, in which arguments and results give a time.
	timeLayout = "20060102150405Z"
)

// providerArgs declares the arguments that each provider has under its own prefix.
func providerArgs(provider string) []plugin.Arg {
	return []plugin.Arg{
		{Name: provider + "_digest", Type: plugin.String, Default: "sha256"},
		{Name: provider + "_version", Type: plugin.Int, Choices: []value.Value{3}},
		{Name: provider + "_not_before", Aliases: []string{provider + "_notBefore"}, Type: plugin.String, Default: "+0s"},
		{Name: provider + "_not_after", Aliases: []string{provider + "_notAfter"}, Type: plugin.String, Default: "+3650d"},
		{
			Name: provider + "_create_subject_key_identifier", Type: plugin.String, Default: "create_if_not_provided",
			Choices: []value.Value{"create_if_not_provided", "always_create", "never_create"},
		},
	}
}

var certificate = &artifact{
	name:  "x509_certificate",
	doc:   "a self-signed or own-CA certificate",
	field: "certificate",
	args: slices.Concat(
		[]plugin.Arg{
			{Name: "provider", Type: plugin.String, Choices: []value.Value{ownCA, selfSigned}},
			{Name: "ignore_timestamps", Type: plugin.Bool, Default: true},
			{Name: "ownca_create_authority_key_identifier", Type: plugin.Bool, Default: true},
		},
		sourceArgs("csr_", false), keyArgs("privatekey_"), providerArgs(selfSigned),
		sourceArgs("ownca_", false), keyArgs("ownca_privatekey_"), providerArgs(ownCA),
	),
	pipeArgs: []plugin.Arg{{Name: "force", Type: plugin.Bool, Default: false}},
	rules:    oneSource("csr_", "privatekey_", "ownca_", "ownca_privatekey_"),
	converge: convergeCertificate,
	absent: func(args *value.Map) *value.Map {
		return value.MapOf("privatekey", args.Dig("privatekey_path"), "csr", args.Dig("csr_path"))
	},
}

func parseCertificate(data []byte) (*x509.Certificate, error) {
	return x509.ParseCertificate(toDER(data, "CERTIFICATE"))
}

// An issuance is a certificate that has yet to be signed.
type issuance struct {
	template x509.Certificate
	public   crypto.PublicKey
	// issuer has only a name and a key, so that Go adds no extension of its own.
	issuer x509.Certificate
	signer key
}

func convergeCertificate(_ context.Context, call *plugin.Call, data []byte) ([]byte, *value.Map, error) {
	args := call.Args
	wanted, err := planCertificate(call)
	if err != nil {
		return nil, nil, err
	}
	current, err := parseCertificate(data)
	if err != nil || !wanted.isMetBy(current, args) {
		der, err := x509.CreateCertificate(call.Host().Random(), &wanted.template, &wanted.issuer, wanted.public, signerFor(hosting.Of(call), wanted.signer))
		if err != nil {
			return nil, nil, err
		}
		if current, err = x509.ParseCertificate(der); err != nil {
			return nil, nil, err
		}
		data = toPEM("CERTIFICATE", der)
	}
	result := value.MapOf(
		"privatekey", args.Dig("privatekey_path"), "csr", args.Dig("csr_path"), "serial_number", value.Integer(current.SerialNumber),
		"notBefore", current.NotBefore.Format(timeLayout), "notAfter", current.NotAfter.Format(timeLayout),
	)
	if args.String("provider") == ownCA {
		result.Update(value.MapOf("ca_cert", args.Dig("ownca_path"), "ca_privatekey", args.Dig("ownca_privatekey_path")))
	}
	return data, result, nil
}

func planCertificate(call *plugin.Call) (_ *issuance, err error) {
	args, now := call.Args, call.Host().Now()
	provider := args.String("provider")
	if provider == "" {
		return nil, errors.New("state is present but all of the following are missing: provider")
	}
	request := &x509.CertificateRequest{RawSubject: element(sequence)}
	if provider == ownCA || hasSource(args, "csr_") {
		if request, err = load(call, "csr_", "certificate signing request", parseRequest); err != nil {
			return nil, err
		}
	}
	i := &issuance{template: x509.Certificate{RawSubject: request.RawSubject, ExtraExtensions: request.Extensions}, public: request.PublicKey}
	if provider == ownCA {
		err = i.signByAuthority(call)
	} else if i.signer, err = loadKey(call, "privatekey_"); err == nil {
		i.public, i.issuer.RawSubject = i.signer.Public(), request.RawSubject
	}
	if err != nil {
		return nil, err
	}
	i.issuer.PublicKey = i.signer.Public()
	var errs [4]error
	i.template.SignatureAlgorithm, errs[0] = signatureAlgorithm(i.signer, args.String(provider+"_digest"))
	i.template.NotBefore, errs[1] = parseTime(provider+"_not_before", args.String(provider+"_not_before"), now)
	i.template.NotAfter, errs[2] = parseTime(provider+"_not_after", args.String(provider+"_not_after"), now)
	errs[3] = i.identifySubjectKey(args.String(provider + "_create_subject_key_identifier"))
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if i.template.NotAfter.Before(i.template.NotBefore) {
		return nil, failf("The not valid after date must be after the not valid before date. Change %s_not_after", provider)
	}
	return i, nil
}

func (i *issuance) signByAuthority(call *plugin.Call) error {
	authority, err := load(call, "ownca_", "CA certificate", parseCertificate)
	if err != nil {
		return err
	}
	if i.signer, err = loadKey(call, "ownca_privatekey_"); err != nil {
		return err
	}
	if !samePublicKey(i.signer.Public(), authority.PublicKey) {
		return failf("The CA private key does not belong to the CA certificate")
	}
	i.issuer.RawSubject = authority.RawSubject
	if !call.Args.Bool("ownca_create_authority_key_identifier") {
		return nil
	}
	id := authority.SubjectKeyId
	if len(id) == 0 {
		id, err = keyIdentifier(authority.PublicKey)
	}
	i.setExtension(oidAuthorityKeyID, element(sequence, element(tagged, id)))
	return err
}

func (i *issuance) identifySubjectKey(policy string) error {
	_, provided := findExtension(i.template.ExtraExtensions, oidSubjectKeyID)
	if policy == "never_create" || provided && policy != "always_create" {
		return nil
	}
	id, err := keyIdentifier(i.public)
	i.setExtension(oidSubjectKeyID, element(asn1.TagOctetString, id))
	return err
}

func (i *issuance) setExtension(id asn1.ObjectIdentifier, der []byte) {
	i.template.ExtraExtensions = append(withoutExtension(i.template.ExtraExtensions, id), pkix.Extension{Id: id, Value: der})
}

// isMetBy reports whether current says what the new certificate would.
func (i *issuance) isMetBy(current *x509.Certificate, args *value.Map) bool {
	wanted := &i.template
	sameTimes := current.NotBefore.Equal(wanted.NotBefore) && current.NotAfter.Equal(wanted.NotAfter)
	// Without a request, the task says nothing about the subject or the extensions.
	sameClaims := !hasSource(args, "csr_") ||
		sameName(current.RawSubject, wanted.RawSubject, true) && sameName(current.RawIssuer, i.issuer.RawSubject, true) &&
			sameExtensions(current.Extensions, wanted.ExtraExtensions)
	return sameClaims && (sameTimes || args.Bool("ignore_timestamps")) && samePublicKey(i.public, current.PublicKey) &&
		i.issuer.CheckSignature(current.SignatureAlgorithm, current.RawTBSCertificate, current.Signature) == nil
}

var relativeTime = regexp.MustCompile(`^([-+])(?:(\d{1,6})[wW])?(?:(\d{1,7})[dD])?(?:(\d{1,9})[hH])?(?:(\d{1,10})[mM])?(?:(\d{1,12})[sS]?)?$`)

// parseTime reads an ASN.1 time, or one such as +1w2d3h4m5s that counts from now.
func parseTime(name, text string, now time.Time) (time.Time, error) {
	if parts := relativeTime.FindStringSubmatch(text); parts != nil && len(text) > 1 {
		seconds := now.Unix()
		for i, unit := range []int64{7 * 86400, 86400, 3600, 60, 1} {
			count, _ := strconv.ParseInt(parts[1]+parts[i+2], 10, 64) // A unit that is left out counts 0.
			seconds += count * unit
		}
		return time.Unix(seconds, 0).UTC(), nil
	}
	for _, layout := range []string{"20060102150405Z0700", "200601021504Z0700"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UTC(), nil
		}
	}
	return time.Time{}, failf("The time spec %q for %s is invalid: write it like 20301231235959Z or +365d", text, name)
}
