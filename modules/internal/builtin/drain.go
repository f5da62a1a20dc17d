package builtin

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// tcpStates gives the numbers that Linux shows for the states of a connection.
var tcpStates = map[string]string{
	"ESTABLISHED": "01", "SYN_SENT": "02", "SYN_RECV": "03", "FIN_WAIT1": "04", "FIN_WAIT2": "05", "TIME_WAIT": "06",
}

// drained reports whether the task's host and port have no active connection.
func (w *waiter) drained(ctx context.Context) (bool, error) {
	args := w.call.Args
	var active []string
	for _, name := range args.Strings("active_connection_states") {
		if tcpStates[name] == "" {
			return false, fmt.Errorf("unknown active_connection_state (%s) defined", name)
		}
		active = append(active, tcpStates[name])
	}
	own, ownErr := resolve(ctx, args.String("host"))
	excluded, excludedErr := resolve(ctx, args.Strings("exclude_hosts")...)
	table, err := os.ReadFile("/proc/net/tcp")
	if err = cmp.Or(ownErr, excludedErr, err); err != nil {
		return false, err
	}
	for line := range strings.Lines(string(table) + readTrimmed("/proc/net/tcp6")) {
		fields := strings.Fields(line) // number, local end, remote end, state...
		if len(fields) < 4 || !slices.Contains(active, fields[3]) {
			continue
		}
		local, remote := socketEnd(fields[1]), socketEnd(fields[2])
		ours := slices.ContainsFunc(own, func(a netip.Addr) bool { return a.IsUnspecified() || a == local.Addr() })
		if ours && int(local.Port()) == args.Int("port") && !slices.Contains(excluded, remote.Addr()) {
			return false, nil
		}
	}
	return true, nil
}

func resolve(ctx context.Context, hosts ...string) (all []netip.Addr, err error) {
	for _, host := range hosts {
		addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			all = append(all, address.Unmap())
		}
	}
	return all, nil
}

// socketEnd reads ADDRESS:PORT as Linux prints it: in hexadecimal, the address
// as words in the machine's byte order.
func socketEnd(text string) netip.AddrPort {
	words, portText, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(words)
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
