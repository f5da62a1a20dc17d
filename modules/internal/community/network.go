package community

import (
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A network is an address with a prefix length. Its host bits may be set.
type network struct {
	netip.Prefix
	// hasLength says that the length was written, and text is all that was.
	hasLength bool
	text      value.Value
}

// parseNetwork reads an address or its number, and an optional length or mask.
// version says whether a small number is an IPv6 address.
func parseNetwork(v value.Value, version int) (network, bool) {
	if !value.Truth(v) {
		return network{}, false
	}
	host, length, hasLength := strings.Cut(value.Str(v), "/")
	address, err := netip.ParseAddr(host)
	if err != nil {
		address, v = addressOfNumber(host, version), nil
	}
	bits := address.BitLen()
	if hasLength {
		bits = prefixLength(length, address)
	}
	n := network{netip.PrefixFrom(address, bits), hasLength, v}
	if v == nil {
		n.text = n.String()
	}
	return n, n.IsValid() && address.Zone() == ""
}

func addressOfNumber(digits string, version int) netip.Addr {
	const mostDigits = 39
	if len(digits) > mostDigits || strings.Trim(digits, "0123456789") != "" {
		return netip.Addr{}
	}
	number, ok := new(big.Int).SetString(digits, 10)
	switch {
	case !ok:
		return netip.Addr{}
	case number.BitLen() <= 32 && version != 6:
		return offset(netip.IPv4Unspecified(), number)
	}
	return offset(netip.IPv6Unspecified(), number)
}

// prefixLength reads a length, a netmask or a hostmask. It returns -1 for anything else.
func prefixLength(text string, address netip.Addr) int {
	if bits, err := strconv.Atoi(text); err == nil {
		return bits
	}
	mask, _ := netip.ParseAddr(text)
	return maskLength(mask, address)
}

func maskLength(mask, address netip.Addr) int {
	for _, spell := range []func(network) netip.Addr{network.netmask, network.hostmask} {
		for bits := 0; mask.IsValid() && address.IsValid() && bits <= address.BitLen(); bits++ {
			if spell(network{Prefix: netip.PrefixFrom(address, bits)}) == mask {
				return bits
			}
		}
	}
	return -1
}

func numberOf(address netip.Addr) *big.Int { return new(big.Int).SetBytes(address.AsSlice()) }

// offset returns the address that is distance after base, or an invalid one.
func offset(base netip.Addr, distance *big.Int) netip.Addr {
	number := numberOf(base)
	if number.Add(number, distance); number.Sign() < 0 || number.BitLen() > base.BitLen() {
		return netip.Addr{}
	}
	address, _ := netip.AddrFromSlice(number.FillBytes(make([]byte, base.BitLen()/8)))
	return address
}

func (n network) version() int {
	if n.Addr().Is4() {
		return 4
	}
	return 6
}

func (n network) hostBits() int     { return n.Addr().BitLen() - n.Bits() }
func (n network) size() *big.Int    { return new(big.Int).Lsh(big.NewInt(1), uint(n.hostBits())) }
func (n network) first() netip.Addr { return n.Masked().Addr() }
func (n network) last() netip.Addr  { return offset(n.first(), numberOf(n.hostmask())) }
func (n network) isFirst() bool     { return n.Addr() == n.first() }

func (n network) hostmask() netip.Addr {
	size := n.size()
	return offset(netip.PrefixFrom(n.Addr(), 0).Masked().Addr(), size.Sub(size, big.NewInt(1)))
}

func (n network) netmask() netip.Addr {
	octets := n.hostmask().AsSlice()
	for i := range octets {
		octets[i] = ^octets[i]
	}
	mask, _ := netip.AddrFromSlice(octets)
	return mask
}

// usable returns the range that hosts may take. In a network of two, that is both.
func (n network) usable() (first, last netip.Addr) {
	if n.hostBits() == 1 {
		return n.first(), n.last()
	}
	return n.first().Next(), n.last().Prev()
}

func (n network) within(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(n.Addr()) })
}

// isGlobal follows IANA's registries of special-purpose addresses.
func (n network) isGlobal() bool {
	return n.within("192.0.0.9/32", "192.0.0.10/32", "2001:1::1/128", "2001:1::2/128", "2001:3::/32", "2001:4:112::/48", "2001:20::/28", "2001:30::/28") ||
		!n.within("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
			"192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
			"::/127", "::ffff:0:0/96", "64:ff9b:1::/48", "100::/64", "2001::/23", "2001:db8::/32", "2002::/16", "fc00::/7", "fe80::/10")
}

func (n network) reverseName() string {
	octets := n.Addr().AsSlice()
	if n.Addr().Is4() {
		return fmt.Sprintf("%d.%d.%d.%d.in-addr.arpa.", octets[3], octets[2], octets[1], octets[0])
	}
	var name []byte
	for _, octet := range slices.Backward(octets) {
		name = fmt.Appendf(name, "%x.%x.", octet&15, octet>>4)
	}
	return string(name) + "ip6.arpa."
}
