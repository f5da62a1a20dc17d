package crypto

import (
	"crypto/x509"
	"encoding/asn1"
	"math/big"
	"slices"
)

// element encodes one DER element. Its first byte, tag, holds its class and form too.
func element(tag byte, contents ...[]byte) []byte {
	// Marshal cannot fail on a RawValue.
	der, _ := asn1.Marshal(asn1.RawValue{Class: int(tag >> 6), IsCompound: tag&0x20 != 0, Tag: int(tag & 0x1f), Bytes: slices.Concat(contents...)})
	return der
}

// The tags in use. A context-specific one is tagged or taggedGroup, plus its number.
const (
	sequence    = 0x30
	set         = 0x31
	tagged      = 0x80
	taggedGroup = 0xa0
)

// elements splits DER into the elements that follow one another in it, as far as it is valid.
func elements(der []byte) (all []asn1.RawValue) {
	for len(der) > 0 {
		var next asn1.RawValue
		var err error
		if der, err = asn1.Unmarshal(der, &next); err != nil {
			break
		}
		all = append(all, next)
	}
	return all
}

// contents returns what is inside the first element of der.
func contents(der []byte) []byte {
	var first asn1.RawValue
	_, _ = asn1.Unmarshal(der, &first) // What is not valid has no contents.
	return first.Bytes
}

// children splits a constructed element.
func children(der []byte) []asn1.RawValue { return elements(contents(der)) }

// integer returns the contents of a non-negative INTEGER.
func integer(n *big.Int) []byte {
	return n.FillBytes(make([]byte, n.BitLen()/8+1))
}

// identifier returns the contents of an OBJECT IDENTIFIER written with dots.
func identifier(dotted string) ([]byte, error) {
	oid, err := x509.ParseOID(dotted)
	if err != nil {
		return nil, failf("Cannot find OID for %q: give a known name, or numbers with dots", dotted)
	}
	return oid.MarshalBinary()
}

// dotted is the reverse of identifier.
func dotted(contents []byte) string {
	var oid x509.OID
	if err := oid.UnmarshalBinary(contents); err != nil {
		return colonHex(contents)
	}
	return oid.String()
}
