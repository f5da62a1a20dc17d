package crypto

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"hash"
	"io"
	"slices"
)

// An encryptedKey is PKCS #8 under PBES2 with PBKDF2 (RFC 8018), which Go's library lacks.
type encryptedKey struct {
	Scheme struct {
		ID         asn1.ObjectIdentifier
		Parameters struct {
			Derivation struct {
				ID         asn1.ObjectIdentifier
				Parameters derivation
			}
			Cipher struct {
				ID asn1.ObjectIdentifier
				IV []byte
			}
		}
	}
	Data []byte
}

type derivation struct {
	Salt       []byte
	Iterations int
	KeyLength  int                      `asn1:"optional"`
	Function   pkix.AlgorithmIdentifier `asn1:"optional"`
}

const (
	encryptedKeyType = "ENCRYPTED PRIVATE KEY"
	// iterations is OpenSSL's choice. A key that asks for more than maxIterations would hold a worker.
	iterations    = 2048
	maxIterations = 2_000_000
)

var (
	oidPBES2      = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 13}
	oidPBKDF2     = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 12}
	oidHMACSHA256 = asn1.ObjectIdentifier{1, 2, 840, 113549, 2, 9}
	oidAES256     = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 1, 42}

	aesKeyLengths = map[string]int{"2.16.840.1.101.3.4.1.2": 16, "2.16.840.1.101.3.4.1.22": 24, oidAES256.String(): 32}
	hmacHashes    = map[string]func() hash.Hash{"": sha1.New, "1.2.840.113549.2.7": sha1.New, oidHMACSHA256.String(): sha256.New, "1.2.840.113549.2.11": sha512.New}
)

func (e *encryptedKey) cipher(passphrase string) (cipher.Block, error) {
	scheme := e.Scheme.Parameters
	derive := scheme.Derivation.Parameters
	length, newHash := aesKeyLengths[scheme.Cipher.ID.String()], hmacHashes[derive.Function.Algorithm.String()]
	wellFormed := len(scheme.Cipher.IV) == aes.BlockSize && len(e.Data) > 0 && len(e.Data)%aes.BlockSize == 0
	if !wellFormed || !scheme.Derivation.ID.Equal(oidPBKDF2) || length == 0 || newHash == nil || derive.Iterations > maxIterations {
		return nil, errEncryption
	}
	secret, err := pbkdf2.Key(newHash, passphrase, derive.Salt, derive.Iterations, length)
	if err != nil {
		return nil, err
	}
	return aes.NewCipher(secret)
}

var errEncryption = errors.New("the key's encryption is not supported: use PBKDF2 with AES-CBC")

func encrypt(block *pem.Block, passphrase string, random io.Reader) (*pem.Block, error) {
	if block.Type != "PRIVATE KEY" {
		return x509.EncryptPEMBlock(random, block.Type, block.Bytes, []byte(passphrase), x509.PEMCipherAES256) //nolint:staticcheck // pkcs1 has no other way.
	}
	noise := make([]byte, 2*aes.BlockSize)
	if _, err := io.ReadFull(random, noise); err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(block.Bytes)%aes.BlockSize
	e := encryptedKey{Data: slices.Concat(block.Bytes, bytes.Repeat([]byte{byte(padding)}, padding))}
	e.Scheme.ID = oidPBES2
	scheme := &e.Scheme.Parameters
	scheme.Cipher.ID, scheme.Cipher.IV = oidAES256, noise[:aes.BlockSize]
	scheme.Derivation.ID = oidPBKDF2
	scheme.Derivation.Parameters = derivation{
		Salt: noise[aes.BlockSize:], Iterations: iterations,
		Function: pkix.AlgorithmIdentifier{Algorithm: oidHMACSHA256, Parameters: asn1.NullRawValue},
	}
	blocks, err := e.cipher(passphrase)
	if err != nil {
		return nil, err
	}
	cipher.NewCBCEncrypter(blocks, scheme.Cipher.IV).CryptBlocks(e.Data, e.Data)
	der, err := asn1.Marshal(e)
	return &pem.Block{Type: encryptedKeyType, Bytes: der}, err
}

// decrypt returns the DER of a key, encrypted or not.
func decrypt(block *pem.Block, passphrase string) ([]byte, error) {
	_, traditional := block.Headers["DEK-Info"]
	switch {
	case (traditional || block.Type == encryptedKeyType) != (passphrase != ""):
		return nil, errPassphrase
	case passphrase == "":
		return block.Bytes, nil
	case traditional:
		der, err := x509.DecryptPEMBlock(block, []byte(passphrase)) //nolint:staticcheck // pkcs1 has no other way.
		if err != nil {
			return nil, errPassphrase
		}
		return der, nil
	}
	var e encryptedKey
	if _, err := asn1.Unmarshal(block.Bytes, &e); err != nil || !e.Scheme.ID.Equal(oidPBES2) {
		return nil, errEncryption
	}
	blocks, err := e.cipher(passphrase)
	if err != nil {
		return nil, err
	}
	cipher.NewCBCDecrypter(blocks, e.Scheme.Parameters.Cipher.IV).CryptBlocks(e.Data, e.Data)
	var plain asn1.RawValue
	if padding, err := asn1.Unmarshal(e.Data, &plain); err != nil || len(padding) == 0 || int(padding[0]) != len(padding) {
		return nil, errPassphrase
	}
	return plain.FullBytes, nil
}
