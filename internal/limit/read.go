package limit

import (
	"cmp"
	"context"
	"io"
)

// ReadAll reads r to its end, or until it has given more than bound allows. The
// text counts in the Share of ctx's run.
func ReadAll(ctx context.Context, r io.Reader, bound *Limit) ([]byte, error) {
	return io.ReadAll(&countingReader{ctx: ctx, source: r, bound: bound})
}

// textCopies is how many times over a text is counted while it is read: its
// buffer grows, and it is then made into a string and often into other values.
const textCopies = 3

type countingReader struct {
	ctx    context.Context
	source io.Reader
	bound  *Limit
	total  int
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.total += n
	return n, cmp.Or(c.bound.Check(c.total), ShareOf(c.ctx).Take(c.ctx, textCopies*n), err)
}
