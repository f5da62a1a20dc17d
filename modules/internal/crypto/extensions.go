package crypto

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	oidSubjectKeyID     = asn1.ObjectIdentifier{2, 5, 29, 14}
	oidKeyUsage         = asn1.ObjectIdentifier{2, 5, 29, 15}
	oidAltNames         = asn1.ObjectIdentifier{2, 5, 29, 17}
	oidBasicConstraints = asn1.ObjectIdentifier{2, 5, 29, 19}
	oidNameConstraints  = asn1.ObjectIdentifier{2, 5, 29, 30}
	oidCRLPoints        = asn1.ObjectIdentifier{2, 5, 29, 31}
	oidAuthorityKeyID   = asn1.ObjectIdentifier{2, 5, 29, 35}
	oidExtendedKeyUsage = asn1.ObjectIdentifier{2, 5, 29, 37}
	oidTLSFeatures      = asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 1, 24}
)

// keyUsages names the bits of the key usage extension, in order.
var keyUsages = [][]string{
	{"Digital Signature", "digitalSignature"}, {"Non Repudiation", "nonRepudiation"},
	{"Key Encipherment", "keyEncipherment"}, {"Data Encipherment", "dataEncipherment"},
	{"Key Agreement", "keyAgreement"}, {"Certificate Sign", "keyCertSign"}, {"CRL Sign", "cRLSign"},
	{"Encipher Only", "encipherOnly"}, {"Decipher Only", "decipherOnly"},
}

// statusRequest is the TLS feature that OCSP stapling is.
var statusRequest = element(asn1.TagInteger, []byte{5})

// requestedExtensions encodes the extensions that a signing request's arguments ask for.
func requestedExtensions(args *value.Map, altNames []string, public crypto.PublicKey) (all []pkix.Extension, err error) {
	// add takes nil for an extension that was not asked for.
	add := func(name string, id asn1.ObjectIdentifier, encode func() ([]byte, error)) {
		if der, encodeErr := encode(); encodeErr != nil {
			err = cmp.Or(err, fmt.Errorf("%s: %w", name, encodeErr))
		} else if der != nil {
			all = append(all, pkix.Extension{Id: id, Critical: args.Bool(name + "_critical"), Value: der})
		}
	}
	add("subject_alt_name", oidAltNames, func() ([]byte, error) { return group(sequence, altNames, encodeGeneralName) })
	add("key_usage", oidKeyUsage, func() ([]byte, error) { return encodeKeyUsage(args.Strings("key_usage")) })
	add("extended_key_usage", oidExtendedKeyUsage, func() ([]byte, error) {
		return group(sequence, args.Strings("extended_key_usage"), purposeNames.encode)
	})
	add("basic_constraints", oidBasicConstraints, func() ([]byte, error) { return encodeBasicConstraints(args.Strings("basic_constraints")) })
	if args.Bool("ocsp_must_staple") {
		add("ocsp_must_staple", oidTLSFeatures, func() ([]byte, error) { return element(sequence, statusRequest), nil })
	}
	add("name_constraints", oidNameConstraints, func() ([]byte, error) { return encodeNameConstraints(args) })
	add("subject_key_identifier", oidSubjectKeyID, func() ([]byte, error) { return encodeSubjectKeyID(args, public) })
	add("authority_key_identifier", oidAuthorityKeyID, func() ([]byte, error) { return encodeAuthorityKeyID(args) })
	add("crl_distribution_points", oidCRLPoints, func() ([]byte, error) { return encodeCRLPoints(args.List("crl_distribution_points")) })
	return all, err
}

// group encodes each of texts inside one element, and is nil if there are none.
func group(tag byte, texts []string, encode func(string) ([]byte, error)) ([]byte, error) {
	der, err := encodeEach(texts, encode)
	return unlessEmpty(tag, der), err
}

func unlessEmpty(tag byte, parts ...[]byte) []byte {
	if der := slices.Concat(parts...); len(der) > 0 {
		return element(tag, der)
	}
	return nil
}

func encodeKeyUsage(usages []string) ([]byte, error) {
	if len(usages) == 0 {
		return nil, nil
	}
	flags := asn1.BitString{Bytes: make([]byte, 2)}
	for _, usage := range usages {
		bit := slices.IndexFunc(keyUsages, func(names []string) bool { return slices.Contains(names, usage) })
		if bit < 0 {
			return nil, failf("Unknown key usage %q", usage)
		}
		flags.Bytes[bit/8] |= 0x80 >> (bit % 8)
		flags.BitLength = max(flags.BitLength, bit+1)
	}
	flags.Bytes = flags.Bytes[:(flags.BitLength+7)/8]
	return asn1.Marshal(flags)
}

type basicConstraints struct {
	CA         bool `asn1:"optional"`
	PathLength int  `asn1:"optional,default:-1"`
}

func encodeBasicConstraints(given []string) ([]byte, error) {
	if len(given) == 0 {
		return nil, nil
	}
	constraints := basicConstraints{PathLength: -1}
	for _, constraint := range given {
		length, err := strconv.ParseUint(strings.TrimPrefix(constraint, "pathlen:"), 10, 31)
		switch {
		case constraint == "CA:TRUE", constraint == "CA:FALSE":
			constraints.CA = constraint == "CA:TRUE"
		case strings.HasPrefix(constraint, "pathlen:") && err == nil:
			constraints.PathLength = int(length)
		default:
			return nil, failf("Unknown basic constraint %q: want CA:TRUE, CA:FALSE or pathlen:N", constraint)
		}
	}
	return asn1.Marshal(constraints)
}

func encodeNameConstraints(args *value.Map) ([]byte, error) {
	subtree := func(name string) ([]byte, error) {
		der, err := encodeGeneralName(name)
		return element(sequence, der), err
	}
	permitted, permittedErr := group(taggedGroup, args.Strings("name_constraints_permitted"), subtree)
	excluded, excludedErr := group(taggedGroup+1, args.Strings("name_constraints_excluded"), subtree)
	return unlessEmpty(sequence, permitted, excluded), cmp.Or(permittedErr, excludedErr)
}

func encodeSubjectKeyID(args *value.Map, public crypto.PublicKey) ([]byte, error) {
	id, err := parseColonHex(args.String("subject_key_identifier"))
	if args.Bool("create_subject_key_identifier") {
		if len(id) > 0 {
			return nil, errors.New("it cannot be specified if create_subject_key_identifier is true")
		}
		id, err = keyIdentifier(public)
	}
	return unlessEmpty(asn1.TagOctetString, id), err
}

func encodeAuthorityKeyID(args *value.Map) ([]byte, error) {
	id, idErr := parseColonHex(args.String("authority_key_identifier"))
	issuer, issuerErr := group(taggedGroup+1, args.Strings("authority_cert_issuer"), encodeGeneralName)
	var serial []byte
	if given := args.Dig("authority_cert_serial_number"); given != nil {
		n, ok := new(big.Int).SetString(value.Str(given), 10)
		if !ok || n.Sign() < 0 {
			return nil, errors.New("authority_cert_serial_number must be a whole number")
		}
		serial = element(tagged+2, integer(n))
	}
	return unlessEmpty(sequence, unlessEmpty(tagged, id), issuer, serial), cmp.Or(idErr, issuerErr)
}

func encodeCRLPoints(points []value.Value) ([]byte, error) {
	var all []byte
	for _, item := range points {
		point, _ := item.(*value.Map)
		names, namesErr := group(taggedGroup, point.Strings("full_name"), encodeGeneralName)
		issuer, issuerErr := group(taggedGroup+2, point.Strings("crl_issuer"), encodeGeneralName)
		if err := cmp.Or(namesErr, issuerErr); err != nil {
			return nil, err
		}
		all = append(all, element(sequence, unlessEmpty(taggedGroup, names), issuer)...)
	}
	return unlessEmpty(sequence, all), nil
}

func findExtension(extensions []pkix.Extension, id asn1.ObjectIdentifier) (pkix.Extension, bool) {
	for _, extension := range extensions {
		if extension.Id.Equal(id) {
			return extension, true
		}
	}
	return pkix.Extension{}, false
}

func withoutExtension(extensions []pkix.Extension, id asn1.ObjectIdentifier) []pkix.Extension {
	return slices.DeleteFunc(slices.Clone(extensions), func(extension pkix.Extension) bool { return extension.Id.Equal(id) })
}

// sameExtensions compares two lists in any order.
func sameExtensions(a, b []pkix.Extension) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(ours pkix.Extension) bool {
		theirs, found := findExtension(b, ours.Id)
		return !found || theirs.Critical != ours.Critical || !sameValue(ours, theirs)
	})
}

// sameValue takes alternative names and key purposes in any order, since a set
// filter may have listed them.
func sameValue(a, b pkix.Extension) bool {
	if a.Id.Equal(oidAltNames) || a.Id.Equal(oidExtendedKeyUsage) {
		return slices.Equal(sortedItems(a.Value), sortedItems(b.Value))
	}
	return bytes.Equal(a.Value, b.Value)
}

func sortedItems(sequence []byte) []string {
	var items []asn1.RawValue
	if _, err := asn1.Unmarshal(sequence, &items); err != nil {
		return []string{string(sequence)}
	}
	encoded := make([]string, len(items))
	for i, item := range items {
		encoded[i] = string(item.FullBytes)
	}
	slices.Sort(encoded)
	return encoded
}
