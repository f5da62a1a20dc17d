package crypto

import (
	"cmp"
	"encoding/asn1"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// A vocabulary lists object identifiers with their names, OpenSSL's long name first.
type vocabulary map[string][]string

var attributeNames = vocabulary{
	"2.5.4.3": {"commonName", "CN"}, "2.5.4.4": {"surname", "SN"}, "2.5.4.5": {"serialNumber"},
	"2.5.4.6": {"countryName", "C"}, "2.5.4.7": {"localityName", "L"}, "2.5.4.8": {"stateOrProvinceName", "ST"},
	"2.5.4.9": {"streetAddress", "street"}, "2.5.4.10": {"organizationName", "O"}, "2.5.4.11": {"organizationalUnitName", "OU"},
	"2.5.4.12": {"title"}, "2.5.4.13": {"description"}, "2.5.4.15": {"businessCategory"}, "2.5.4.17": {"postalCode"},
	"2.5.4.42": {"givenName", "GN"}, "2.5.4.43": {"initials"}, "2.5.4.46": {"dnQualifier"}, "2.5.4.65": {"pseudonym"},
	"1.2.840.113549.1.9.1":       {"emailAddress"},
	"0.9.2342.19200300.100.1.1":  {"userId", "UID", "userID"},
	"0.9.2342.19200300.100.1.25": {"domainComponent", "DC"},
}

var purposeNames = vocabulary{
	"1.3.6.1.5.5.7.3.1": {"TLS Web Server Authentication", "serverAuth"},
	"1.3.6.1.5.5.7.3.2": {"TLS Web Client Authentication", "clientAuth"},
	"1.3.6.1.5.5.7.3.3": {"Code Signing", "codeSigning"},
	"1.3.6.1.5.5.7.3.4": {"E-mail Protection", "emailProtection"},
	"1.3.6.1.5.5.7.3.5": {"IPSec End System", "ipsecEndSystem"},
	"1.3.6.1.5.5.7.3.6": {"IPSec Tunnel", "ipsecTunnel"},
	"1.3.6.1.5.5.7.3.7": {"IPSec User", "ipsecUser"},
	"1.3.6.1.5.5.7.3.8": {"Time Stamping", "timeStamping"},
	"1.3.6.1.5.5.7.3.9": {"OCSP Signing", "OCSPSigning"},
	"2.5.29.37.0":       {"Any Extended Key Usage", "anyExtendedKeyUsage"},
}

// encode returns the OBJECT IDENTIFIER for a name, or for numbers with dots.
func (v vocabulary) encode(name string) ([]byte, error) {
	for oid, names := range v {
		if slices.Contains(names, name) {
			name = oid
		}
	}
	oid, err := identifier(name)
	return element(asn1.TagOID, oid), err
}

func (v vocabulary) name(oid string) string {
	if names, ok := v[oid]; ok {
		return names[0]
	}
	return oid
}

// stringTags holds the attributes that are not UTF8String.
var stringTags = map[string]byte{
	"countryName": asn1.TagPrintableString, "serialNumber": asn1.TagPrintableString, "dnQualifier": asn1.TagPrintableString,
	"emailAddress": asn1.TagIA5String, "domainComponent": asn1.TagIA5String,
}

// An attribute is one part of a distinguished name.
type attribute struct{ name, text string }

func encodeName(attributes []attribute) ([]byte, error) {
	var parts [][]byte
	for _, a := range attributes {
		oid, err := attributeNames.encode(a.name)
		if err != nil {
			return nil, err
		}
		name := attributeNames.name(dotted(contents(oid)))
		if name == "countryName" && len(a.text) != 2 {
			return nil, fmt.Errorf("a country's name must have two letters, got '%s'", a.text)
		}
		parts = append(parts, element(set, element(sequence, oid, element(cmp.Or(stringTags[name], asn1.TagUTF8String), []byte(a.text)))))
	}
	return element(sequence, parts...), nil
}

func decodeName(der []byte) (attributes []attribute) {
	for _, part := range children(der) {
		for _, pair := range elements(part.Bytes) {
			if fields := elements(pair.Bytes); len(fields) == 2 {
				attributes = append(attributes, attribute{attributeNames.name(dotted(fields[0].Bytes)), string(fields[1].Bytes)})
			}
		}
	}
	return attributes
}

// sameName compares distinguished names, perhaps in any order.
func sameName(a, b []byte, ordered bool) bool {
	first, second := decodeName(a), decodeName(b)
	if !ordered {
		byText := func(x, y attribute) int { return cmp.Or(cmp.Compare(x.name, y.name), cmp.Compare(x.text, y.text)) }
		slices.SortFunc(first, byText)
		slices.SortFunc(second, byText)
	}
	return slices.Equal(first, second)
}

// generalNameKinds gives the prefix for each choice of a GeneralName, by its number.
var generalNameKinds = []string{"otherName", "email", "DNS", "x400Address", "dirName", "ediPartyName", "URI", "IP", "RID"}

// encodeGeneralName encodes a name such as DNS:example.com or IP:10.0.0.0/8.
func encodeGeneralName(name string) ([]byte, error) {
	kind, text, _ := strings.Cut(recodeDomain(name, "idna"), ":")
	tag := byte(tagged + slices.Index(generalNameKinds, kind))
	switch kind {
	case "email", "DNS", "URI":
		if !isASCII(text) {
			return nil, unreadableName(name, "only a domain may be other than ASCII")
		}
		return element(tag, []byte(text)), nil
	case "RID":
		oid, err := identifier(text)
		return element(tag, oid), err
	case "IP":
		if _, network, err := net.ParseCIDR(text); err == nil {
			return element(tag, network.IP, network.Mask), nil
		}
		address, err := netip.ParseAddr(text)
		if err != nil {
			return nil, unreadableName(name, "it does not appear to be an IPv4 or IPv6 address")
		}
		return element(tag, address.AsSlice()), nil
	}
	return nil, unreadableName(name, "want DNS, IP, email, URI or RID, a colon and a value")
}

func unreadableName(name, why string) error {
	return failf("Cannot parse Subject Alternative Name %q: %s", name, why)
}

func decodeGeneralName(name asn1.RawValue) string {
	kind, text := "unknown", colonHex(name.Bytes)
	if name.Tag < len(generalNameKinds) {
		kind = generalNameKinds[name.Tag]
	}
	switch half := len(name.Bytes) / 2; {
	case kind == "email", kind == "DNS", kind == "URI":
		text = string(name.Bytes)
	case kind == "RID":
		text = dotted(name.Bytes)
	case kind == "IP" && (half == net.IPv4len || half == net.IPv6len):
		text = (&net.IPNet{IP: name.Bytes[:half], Mask: name.Bytes[half:]}).String()
	case kind == "IP":
		text = net.IP(name.Bytes).String()
	}
	return kind + ":" + text
}

// encodeEach joins the encodings of texts.
func encodeEach(texts []string, encode func(string) ([]byte, error)) (all []byte, err error) {
	for _, text := range texts {
		der, err := encode(text)
		if err != nil {
			return nil, err
		}
		all = append(all, der...)
	}
	return all, nil
}
