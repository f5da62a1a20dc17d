package controller

// growStack gives a new goroutine the stack that a run needs, while there is
// next to nothing on it to move. Growing step by step, deep inside a template,
// costs a twentieth of a short run.
//
//go:noinline
func growStack(index int) byte {
	var room [24 << 10]byte
	room[index] = 1
	return room[len(room)-1-index]
}
