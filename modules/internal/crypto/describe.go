package crypto

import (
	"bytes"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// describeExtensions returns what the _info modules tell of a request's or a
// certificate's extensions.
func describeExtensions(extensions []pkix.Extension) *value.Map {
	result := value.NewMap(0)
	for _, known := range []struct {
		field  string
		id     asn1.ObjectIdentifier
		decode func(der []byte) value.Value
	}{
		{"key_usage", oidKeyUsage, decodeKeyUsage},
		{"extended_key_usage", oidExtendedKeyUsage, decodePurposes},
		{"basic_constraints", oidBasicConstraints, decodeBasicConstraints},
		{"ocsp_must_staple", oidTLSFeatures, func(der []byte) value.Value { return bytes.Contains(der, statusRequest) }},
		{"subject_alt_name", oidAltNames, func(der []byte) value.Value { return decodeGeneralNames(children(der)) }},
	} {
		extension, found := findExtension(extensions, known.id)
		result.Update(value.MapOf(known.field, nil, known.field+"_critical", extension.Critical))
		if found {
			result.Set(known.field, known.decode(extension.Value))
		}
	}
	describeKeyIDs(result, extensions)
	byOID := value.NewMap(len(extensions))
	for _, extension := range extensions {
		byOID.Set(extension.Id.String(), value.MapOf("critical", extension.Critical, "value", base64.StdEncoding.EncodeToString(extension.Value)))
	}
	result.Set("extensions_by_oid", byOID)
	return result
}

func decodeKeyUsage(der []byte) value.Value {
	var flags asn1.BitString
	_, _ = asn1.Unmarshal(der, &flags) // What is not valid allows nothing.
	var usages []string
	for bit, names := range keyUsages {
		if flags.At(bit) == 1 {
			usages = append(usages, names[0])
		}
	}
	slices.Sort(usages)
	return value.Strings(usages)
}

func decodePurposes(der []byte) value.Value {
	var purposes []string
	for _, oid := range children(der) {
		purposes = append(purposes, purposeNames.name(dotted(oid.Bytes)))
	}
	slices.Sort(purposes)
	return value.Strings(purposes)
}

func decodeBasicConstraints(der []byte) value.Value {
	constraints := basicConstraints{PathLength: -1}
	_, _ = asn1.Unmarshal(der, &constraints) // What is not valid allows nothing.
	described := value.NewList("CA:" + strings.ToUpper(strconv.FormatBool(constraints.CA)))
	if constraints.PathLength >= 0 {
		described.Append("pathlen:" + strconv.Itoa(constraints.PathLength))
	}
	return described
}

func decodeGeneralNames(names []asn1.RawValue) *value.List {
	decoded := value.NewList()
	for _, name := range names {
		decoded.Append(decodeGeneralName(name))
	}
	return decoded
}

func describeKeyIDs(result *value.Map, extensions []pkix.Extension) {
	result.Update(value.MapOf("subject_key_identifier", nil, "authority_key_identifier", nil, "authority_cert_issuer", nil, "authority_cert_serial_number", nil))
	if subject, found := findExtension(extensions, oidSubjectKeyID); found {
		result.Set("subject_key_identifier", colonHex(contents(subject.Value)))
	}
	authority, _ := findExtension(extensions, oidAuthorityKeyID)
	for _, field := range children(authority.Value) {
		switch field.Tag {
		case 0:
			result.Set("authority_key_identifier", colonHex(field.Bytes))
		case 1:
			result.Set("authority_cert_issuer", decodeGeneralNames(elements(field.Bytes)))
		case 2:
			result.Set("authority_cert_serial_number", unsigned(field.Bytes))
		}
	}
}

func describeNameConstraints(result *value.Map, extensions []pkix.Extension) {
	constraints, found := findExtension(extensions, oidNameConstraints)
	result.Set("name_constraints_critical", constraints.Critical)
	for tag, field := range []string{"name_constraints_permitted", "name_constraints_excluded"} {
		var bases []asn1.RawValue
		for _, subtrees := range children(constraints.Value) {
			for _, subtree := range elements(subtrees.Bytes) {
				if parts := elements(subtree.Bytes); subtrees.Tag == tag && len(parts) > 0 {
					bases = append(bases, parts[0])
				}
			}
		}
		result.Set(field, nil)
		if found {
			result.Set(field, decodeGeneralNames(bases))
		}
	}
}
