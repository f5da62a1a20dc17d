package rawjson

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// A Stream reads JSON one value at a time, so that it holds the largest value
// and never the whole text.
type Stream struct {
	source io.Reader
	buffer []byte
	at     int
}

const leastRead = 16 << 10

// NewStream returns a Stream over source.
func NewStream(source io.Reader) *Stream { return &Stream{source: source} }

// Next returns the next value, which is valid until the next call of any
// method. The error is io.EOF when the text ends between values.
func (s *Stream) Next() ([]byte, error) {
	if _, err := s.peek(); err != nil {
		return nil, err
	}
	var scan scanner
	for length, complete := 0, false; ; {
		if length, complete = scan.advance(s.buffer[s.at:], length); complete {
			if length == 0 {
				return nil, fmt.Errorf("got %q, want a JSON value", s.buffer[s.at])
			}
			s.at += length
			return s.buffer[s.at-length : s.at], nil
		}
		if err := s.fill(); err != nil {
			return nil, unexpected(err)
		}
	}
}

// Each enters the next value, an array or an object, and calls visit until it
// ends. visit must consume one element, or one name and its value. Null is empty.
func (s *Stream) Each(visit func() error) error {
	c, err := s.peek()
	switch {
	case err != nil:
		return unexpected(err)
	case c == 'n':
		_, err = s.Next()
		return err
	case c != '[' && c != '{':
		return fmt.Errorf("got %q, want a JSON array or object", c)
	}
	for s.at++; ; {
		if c, err = s.peek(); err != nil {
			return unexpected(err)
		}
		if c == ']' || c == '}' {
			s.at++
			return nil
		}
		if err := visit(); err != nil {
			return unexpected(err)
		}
	}
}

// peek moves to the next byte that is not a separator, and returns it.
func (s *Stream) peek() (byte, error) {
	for {
		if s.at = skipSeparators(s.buffer, s.at); s.at < len(s.buffer) {
			return s.buffer[s.at], nil
		}
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
}

// fill discards what was consumed, and reads more.
func (s *Stream) fill() error {
	if s.at > 0 {
		s.buffer, s.at = s.buffer[:copy(s.buffer, s.buffer[s.at:])], 0
	}
	s.buffer = slices.Grow(s.buffer, leastRead)
	n, err := s.source.Read(s.buffer[len(s.buffer):cap(s.buffer)])
	if s.buffer = s.buffer[:len(s.buffer)+n]; n > 0 {
		return nil
	}
	return err
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
