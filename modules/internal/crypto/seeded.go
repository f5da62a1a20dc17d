package crypto

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rsa"
	"io"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
)

// Go's key generators and ECDSA ignore the source of randomness that they are
// given. These follow from it alone, so that `render --seed` is repeatable. They
// serve only a host that has its own Entropy, which an operator's never does.

func seededRSA(ctx context.Context, size int, entropy io.Reader) (key, error) {
	for {
		p, err := seededPrime(ctx, (size+1)/2, entropy)
		if err != nil {
			return nil, err
		}
		q, err := seededPrime(ctx, size/2, entropy)
		if err != nil {
			return nil, err
		}
		const exponent = 65537
		one := big.NewInt(1)
		totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
		k := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: exponent}, Primes: []*big.Int{p, q}}
		if k.D = new(big.Int).ModInverse(big.NewInt(exponent), totient); k.D != nil {
			k.Precompute()
			return k, k.Validate()
		}
	}
}

// seededPrime sets the two highest bits, so that a product has all of its own.
func seededPrime(ctx context.Context, bits int, entropy io.Reader) (*big.Int, error) {
	for ctx.Err() == nil {
		n, err := seededNumber(bits, entropy)
		if err != nil {
			return nil, err
		}
		if n.SetBit(n, bits-1, 1).SetBit(n, bits-2, 1).SetBit(n, 0, 1).ProbablyPrime(0) {
			return n, nil
		}
	}
	return nil, context.Cause(ctx)
}

func seededNumber(bits int, entropy io.Reader) (*big.Int, error) {
	drawn := make([]byte, (bits+7)/8)
	_, err := io.ReadFull(entropy, drawn)
	n := new(big.Int).SetBytes(drawn)
	return n.Rsh(n, uint(8*len(drawn)-bits)), err
}

func seededECDSA(curve elliptic.Curve, entropy io.Reader) (key, error) {
	bits := curve.Params().BitSize
	n, err := seededNumber(bits-1, entropy) // which is less than the curve's order
	if err != nil {
		return nil, err
	}
	return ecdsa.ParseRawPrivateKey(curve, n.FillBytes(make([]byte, (bits+7)/8)))
}

// signerFor returns k as x509 is to sign with it.
func signerFor(host *hosting.Host, k key) key {
	if private, ok := k.(*ecdsa.PrivateKey); ok && host.Entropy != nil {
		return repeatableSigner{private}
	}
	return k
}

// A repeatableSigner signs as RFC 6979 says.
type repeatableSigner struct{ *ecdsa.PrivateKey }

func (s repeatableSigner) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	return s.PrivateKey.Sign(nil, digest, options)
}
