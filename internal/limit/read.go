package limit

import (
	"cmp"
	"context"
	"io"
	"strings"
)

// ReadAll reads r to its end, or until it has given more than bound allows. The
// text counts in the Share of ctx's run.
func ReadAll(ctx context.Context, r io.Reader, bound *Limit) ([]byte, error) {
	return io.ReadAll(&countingReader{ctx: ctx, source: r, bound: bound})
}

// ExpectLines must be called before text from outside is made a list of its lines, which
// can take many times its size. It refuses too many, and waits for room for the rest.
func ExpectLines(ctx context.Context, text string) error {
	const lineSize = 96
	lines := strings.Count(text, "\n")
	if err := SequenceLength.Check(lines); err != nil {
		return err
	}
	return ShareOf(ctx).Reserve(ctx, lines*lineSize)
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
