package footprint

import (
	"slices"
	"testing"
)

func TestOnlyUnchangedReadOnlyPartsOfTheBinaryAreUnmapped(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 7   /usr/my bin/operator
Rss:                1024 kB
Anonymous:             0 kB
VmFlags: rd ex mr mw me
00500000-00600000 r--p 00100000 fe:00 7   /usr/my bin/operator
Anonymous:             0 kB
00600000-00700000 r--p 00200000 fe:00 7   /usr/my bin/operator
Anonymous:            12 kB
00700000-00800000 rw-p 00300000 fe:00 7   /usr/my bin/operator
Anonymous:             0 kB
00800000-00900000 r--p 00000000 00:00 0 
Anonymous:             0 kB
00900000-00a00000 r-xp 00000000 fe:00 8   /usr/lib/libc.so.6
Anonymous:             0 kB
`
	want := []region{{0x400000, 0x500000}, {0x500000, 0x600000}}
	if got := pristine(smaps, "/usr/my bin/operator"); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	if got := pristine(smaps, ""); got != nil {
		t.Errorf("without a binary's name, got %x", got)
	}
}
