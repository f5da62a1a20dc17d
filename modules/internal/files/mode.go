package files

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Permissions masks the bits of a mode that chmod sets.
const Permissions = 0o7777

// Umask is the process's. Reading it means setting it, which is safe only
// before anything else runs.
var Umask = func() uint32 {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return uint32(mask)
}()

// Mode returns the permissions that a mode argument gives to a file whose
// st_mode is current. The argument is a number, or text in octal or in chmod's
// symbols.
func Mode(argument value.Value, current uint32) (uint32, error) {
	mode, isNumber := argument.(int)
	text := strings.TrimSpace(value.Str(argument))
	if !isNumber {
		octal, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 31)
		if err != nil {
			return symbolicMode(text, current)
		}
		mode = int(octal)
	}
	if mode < 0 || mode > Permissions {
		return 0, fmt.Errorf("mode %s holds more than permissions", text)
	}
	return uint32(mode), nil
}

var (
	modeClause = regexp.MustCompile(`^([ugoa]*)((?:[-+=][rwxXstugo]*)+)$`)
	modeAction = regexp.MustCompile(`[-+=][^-+=]*`)
	classBits  = map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': Permissions}
)

func symbolicMode(text string, current uint32) (uint32, error) {
	mode := current & Permissions
	for clause := range strings.SplitSeq(text, ",") {
		parts := modeClause.FindStringSubmatch(clause)
		if parts == nil {
			return 0, fmt.Errorf("mode must be in octal or symbolic form: bad symbolic permission for mode: %s", text)
		}
		var affected, masked uint32
		for _, class := range parts[1] {
			affected |= classBits[class]
		}
		if affected == 0 {
			affected, masked = Permissions, Umask
		}
		for _, action := range modeAction.FindAllString(parts[2], -1) {
			chosen := symbolBits(action[1:], mode, current&unix.S_IFMT == unix.S_IFDIR) & affected &^ masked
			switch action[0] {
			case '+':
				mode |= chosen
			case '-':
				mode &^= chosen
			default:
				mode = mode&^affected | chosen
			}
		}
	}
	return mode, nil
}

// symbolBits returns what letters such as rwX stand for, in every class at once.
func symbolBits(letters string, mode uint32, isDir bool) (all uint32) {
	meanings := map[rune]uint32{
		'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000,
		'u': (mode >> 6 & 7) * 0o111, 'g': (mode >> 3 & 7) * 0o111, 'o': (mode & 7) * 0o111,
	}
	if isDir || mode&0o111 != 0 {
		meanings['X'] = 0o111
	}
	for _, letter := range letters {
		all |= meanings[letter]
	}
	return all
}

// Octal prints permissions as results show them.
func Octal(mode uint32) string { return fmt.Sprintf("%04o", mode&Permissions) }
