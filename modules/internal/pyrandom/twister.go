package pyrandom

// The parameters of Matsumoto and Nishimura's MT19937.
const (
	degree = 624
	middle = 397
)

type twister struct {
	state [degree]uint32
	at    int
}

// newTwister is the reference implementation's init_by_array.
func newTwister(key []uint32) *twister {
	t := &twister{}
	t.state[0] = 19650218
	scrambled := func(i int) uint32 { return t.state[i-1] ^ t.state[i-1]>>30 }
	for i := 1; i < degree; i++ {
		t.state[i] = 1812433253*scrambled(i) + uint32(i)
	}
	i := 1
	advance := func() {
		if i++; i == degree {
			t.state[0], i = t.state[degree-1], 1
		}
	}
	for step := range max(degree, len(key)) {
		j := step % len(key)
		t.state[i] = (t.state[i] ^ scrambled(i)*1664525) + key[j] + uint32(j)
		advance()
	}
	for range degree - 1 {
		t.state[i] = (t.state[i] ^ scrambled(i)*1566083941) - uint32(i)
		advance()
	}
	t.state[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	i := t.at
	t.at = (i + 1) % degree
	y := t.state[i]&(1<<31) | t.state[t.at]&(1<<31-1)
	y = t.state[(i+middle)%degree] ^ y>>1 ^ (y&1)*0x9908b0df
	t.state[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}
