// Package pyrandom is Python's random module. Playbooks seed it to get a value
// that stays the same from run to run, so a seed must give Python's answer.
package pyrandom

import (
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Source yields random numbers.
type Source struct{ next func() uint32 }

// System returns a source that reads from entropy, which like crypto/rand's
// must never fail.
func System(entropy io.Reader) *Source {
	return &Source{next: func() uint32 {
		var word [4]byte
		if _, err := io.ReadFull(entropy, word[:]); err != nil {
			panic(fmt.Errorf("reading random bytes: %w", err))
		}
		return binary.LittleEndian.Uint32(word[:])
	}}
}

// New returns Seeded(seed), or System(entropy) when seed is nil.
func New(seed value.Value, entropy io.Reader) (*Source, error) {
	if seed == nil {
		return System(entropy), nil
	}
	return Seeded(seed)
}

// Seeded is random.Random(seed).
func Seeded(seed value.Value) (*Source, error) {
	number, err := seedNumber(seed)
	if err != nil {
		return nil, err
	}
	octets := number.FillBytes(make([]byte, 4*max(1, (number.BitLen()+31)/32)))
	var key []uint32
	for word := range slices.Chunk(octets, 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	return &Source{next: newTwister(key).next}, nil
}

func seedNumber(seed value.Value) (*big.Int, error) {
	if n, ok := value.AsBigInt(seed); ok {
		return n, nil
	}
	if octets, ok := seed.(value.Bytes); ok {
		seed = string(octets)
	}
	if text, ok := value.AsString(seed); ok {
		digest := sha512.Sum512([]byte(text))
		return new(big.Int).SetBytes(append([]byte(text), digest[:]...)), nil
	}
	if f, ok := seed.(float64); ok && !math.IsInf(f, 0) && !math.IsNaN(f) {
		return floatHash(f), nil
	}
	return nil, fmt.Errorf("the seed must be text or a number, not %s", value.TypeName(seed))
}

// floatHash is Python's hash of f, as an unsigned word: f as a fraction modulo 2**61 - 1.
func floatHash(f float64) *big.Int {
	prime, fraction := big.NewInt(1<<61-1), new(big.Rat).SetFloat64(math.Abs(f))
	n := new(big.Int).ModInverse(fraction.Denom(), prime)
	hash := n.Mod(n.Mul(n, fraction.Num()), prime).Int64()
	if f < 0 {
		hash = -max(hash, 2)
	}
	return n.SetUint64(uint64(hash))
}

// Below returns a number from 0 up to but not including n, which must be
// positive. It is the index that random.choice takes from n items.
func (s *Source) Below(n int) int { return int(s.BigBelow(big.NewInt(int64(n))).Int64()) }

// BigBelow is Below for any size.
func (s *Source) BigBelow(n *big.Int) *big.Int {
	for {
		var drawn, word big.Int
		for at := 0; at < n.BitLen(); at += 32 {
			word.SetUint64(uint64(s.next() >> max(0, at+32-n.BitLen())))
			drawn.Or(&drawn, word.Lsh(&word, uint(at)))
		}
		if drawn.Cmp(n) < 0 {
			return &drawn
		}
	}
}

// Shuffle is random.shuffle for n items.
func (s *Source) Shuffle(n int, swap func(i, j int)) {
	for i := n - 1; i > 0; i-- {
		swap(i, s.Below(i+1))
	}
}
