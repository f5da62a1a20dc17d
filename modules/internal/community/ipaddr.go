package community

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var addressFilters = []*plugin.Filter{
	addressFilter("ipaddr", "Checks an IP address or network, or a list of them, and answers a query about it.", filterAddresses(0),
		plugin.Param{Name: "version"}),
	addressFilter("ipv4", "Is ipaddr for IPv4 only.", filterAddresses(4)),
	addressFilter("ipv6", "Is ipaddr for IPv6 only.", filterAddresses(6)),
	addressFilter("ipwrap", "Puts brackets around IPv6 addresses, and leaves other values alone.", wrapAddresses),
}

type addressFunc func(input value.Value, query string, version int) (value.Value, error)

func addressFilter(name, doc string, apply addressFunc, more ...plugin.Param) *plugin.Filter {
	return &plugin.Filter{
		Name: "ansible.utils." + name, Aliases: []string{"ansible.netcommon." + name}, Doc: doc,
		Signature: plugin.Signature{Params: append([]plugin.Param{{Name: "query", Default: ""}}, more...)},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			if kind := value.TypeName(input); !slices.Contains([]string{"str", "list", "int", "bool"}, kind) {
				return nil, fmt.Errorf("got %s, want an address or a list of them", kind)
			}
			if err := deep.CheckDepth(input); err != nil {
				return nil, err
			}
			version := 0
			if len(more) > 0 {
				version, _ = value.AsInt(args.Values[1])
			}
			return apply(input, value.Str(args.Values[0]), version)
		},
	}
}

func filterAddresses(only int) addressFunc {
	return func(input value.Value, query string, version int) (value.Value, error) {
		return ask(input, query, cmp.Or(only, version))
	}
}

// ask gives false for what is not an address, and for a list the answers that are not false.
func ask(input value.Value, query string, version int) (value.Value, error) {
	if list, ok := input.(*value.List); ok {
		answers := value.NewList()
		for _, item := range list.Items() {
			answer, err := ask(item, query, version)
			if err != nil {
				return nil, err
			}
			if value.Truth(answer) {
				answers.Append(answer)
			}
		}
		return answers, nil
	}
	n, ok := parseNetwork(input, version)
	if !ok || version != 0 && version != n.version() {
		return false, value.Defined(input)
	}
	return n.answer(cmp.Or(querySynonyms[query], query))
}

func wrapAddresses(input value.Value, query string, _ int) (value.Value, error) {
	if list, ok := input.(*value.List); ok {
		wrapped := value.NewList()
		for _, item := range list.Items() {
			if answer, _ := ask(item, query, 0); value.Truth(answer) {
				item, _ = ask(item, "wrap", 0)
			}
			wrapped.Append(item)
		}
		return wrapped, nil
	}
	if answer, _ := ask(input, query, 0); value.Truth(answer) {
		return ask(answer, "wrap", 0)
	}
	return input, nil
}

func (n network) answer(query string) (value.Value, error) {
	if f, ok := queries[query]; ok {
		return f(n), nil
	}
	if f, ok := usableQueries[query]; ok {
		if !n.hasLength {
			return nil, fmt.Errorf("%s needs a network, not a bare address", query)
		}
		first, last := n.usable()
		return when(n.hostBits() > 0, f(n.Addr(), first, last)), nil
	}
	if index, err := strconv.ParseInt(query, 10, 64); err == nil {
		return n.nth(index), nil
	}
	if outer, ok := parseNetwork(query, 0); ok {
		return when(outer.Bits() <= n.Bits() && outer.Contains(n.Addr()), n.text), nil
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(queries)), maps.Keys(usableQueries))
	slices.Sort(known)
	return nil, fmt.Errorf("unsupported query: want a number, a network, or one of %s", strings.Join(known[1:], ", "))
}

// nth counts from the end when index is negative.
func (n network) nth(index int64) value.Value {
	if n.hostBits() == 0 {
		return n.normal()
	}
	address := offset(n.first(), big.NewInt(index))
	if index < 0 {
		address = offset(n.last(), big.NewInt(index+1))
	}
	if !n.Contains(address) {
		return false
	}
	return netip.PrefixFrom(address, n.Bits()).String()
}

func (n network) normal() value.Value {
	if n.hasLength {
		return n.String()
	}
	return n.Addr().String()
}

// isHost is false for the address that names a network of more than two.
func (n network) isHost() bool { return !n.isFirst() || n.hostBits() <= 1 }

func when(holds bool, v value.Value) value.Value {
	if holds {
		return v
	}
	return nil
}

func either(holds bool, yes, no value.Value) value.Value {
	if holds {
		return yes
	}
	return no
}

var querySynonyms = map[string]string{
	"ip": "address", "gateway": "address/prefix", "gw": "address/prefix", "host/prefix": "address/prefix", "hostnet": "address/prefix",
	"router": "address/prefix", "lo": "loopback", "network_id": "network", "network/prefix": "subnet", "v4": "ipv4", "v6": "ipv6", "wildcard": "hostmask",
}

var queries = map[string]func(n network) value.Value{
	"":         network.normal,
	"bool":     func(network) value.Value { return true },
	"version":  func(n network) value.Value { return n.version() },
	"prefix":   func(n network) value.Value { return n.Bits() },
	"cidr":     func(n network) value.Value { return n.String() },
	"subnet":   func(n network) value.Value { return n.Masked().String() },
	"network":  func(n network) value.Value { return n.first().String() },
	"netmask":  func(n network) value.Value { return n.netmask().String() },
	"hostmask": func(n network) value.Value { return n.hostmask().String() },
	"revdns":   func(n network) value.Value { return n.reverseName() },
	"size":     func(n network) value.Value { return value.Integer(n.size()) },
	"type":     func(n network) value.Value { return either(n.isFirst() && n.hostBits() > 0, "network", "address") },
	"address":  func(n network) value.Value { return when(n.isHost() || n.Addr().Is6(), n.Addr().String()) },
	"host": func(n network) value.Value {
		return when(n.isHost(), n.String())
	},
	"net":       func(n network) value.Value { return when(n.isFirst() && n.hostBits() > 0, n.String()) },
	"broadcast": func(n network) value.Value { return when(n.hostBits() > 1, n.last().String()) },
	"ip/prefix": func(n network) value.Value { return when(n.isHost() && n.hostBits() > 0, n.String()) },
	"ip_netmask": func(n network) value.Value {
		return when(n.isHost() && n.hostBits() > 0, fmt.Sprint(n.Addr(), n.netmask()))
	},
	"address/prefix": func(n network) value.Value {
		return either(n.hostBits() > 1 && (n.isFirst() || n.Addr() == n.last()), false, n.String())
	},
	"network_netmask":  func(n network) value.Value { return fmt.Sprint(n.first(), n.netmask()) },
	"network_wildcard": func(n network) value.Value { return fmt.Sprint(n.first(), n.hostmask()) },
	"size_usable": func(n network) value.Value {
		return either(n.hostBits() <= 1, 2*n.hostBits(), value.Integer(new(big.Int).Sub(n.size(), big.NewInt(2))))
	},
	"int": func(n network) value.Value {
		return either(n.hasLength, fmt.Sprintf("%d/%d", numberOf(n.Addr()), n.Bits()), value.Integer(numberOf(n.Addr())))
	},
	"wrap": func(n network) value.Value {
		bracketed := "[" + n.Addr().String() + "]"
		return either(n.Addr().Is4(), n.text, either(n.hasLength, fmt.Sprintf("%s/%d", bracketed, n.Bits()), bracketed))
	},
	"ipv4": func(n network) value.Value {
		if n.Bits() >= 96 && n.within("::ffff:0:0/96", "::/96") {
			return netip.PrefixFrom(netip.AddrFrom4([4]byte(n.Addr().AsSlice()[12:])), n.Bits()-96).String()
		}
		return either(n.Addr().Is4(), n.text, false)
	},
	"ipv6": func(n network) value.Value {
		return either(n.Addr().Is6(), n.text, netip.PrefixFrom(netip.AddrFrom16(n.Addr().As16()), n.Bits()+96).String())
	},
	"loopback":   func(n network) value.Value { return when(n.within("127.0.0.0/8", "::1/128"), n.text) },
	"link-local": func(n network) value.Value { return when(n.within("169.254.0.0/16", "fe80::/10"), n.text) },
	"multicast":  func(n network) value.Value { return when(n.Addr().IsMulticast(), n.text) },
	"unicast":    func(n network) value.Value { return when(!n.Addr().IsMulticast(), n.text) },
	"private":    func(n network) value.Value { return when(!n.isGlobal(), n.text) },
	"public": func(n network) value.Value {
		return when(n.isGlobal() && !n.Addr().IsMulticast() && maskLength(n.Addr(), n.Addr()) < 0, n.text)
	},
}

// usableQueries are about the range of a network that hosts may take.
var usableQueries = map[string]func(address, first, last netip.Addr) value.Value{
	"first_usable": func(_, first, _ netip.Addr) value.Value { return first.String() },
	"last_usable":  func(_, _, last netip.Addr) value.Value { return last.String() },
	"range_usable": func(_, first, last netip.Addr) value.Value { return first.String() + "-" + last.String() },
	"next_usable": func(address, _, last netip.Addr) value.Value {
		return when(address.Less(last), address.Next().String())
	},
	"previous_usable": func(address, first, _ netip.Addr) value.Value {
		return when(first.Less(address), address.Prev().String())
	},
}
