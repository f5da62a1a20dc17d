package py

import "fmt"

// Unexpected wraps an error that Python raises as neither a TypeError nor a ValueError, such
// as a ZeroDivisionError. Ansible ends a loop at those two, and goes on after any other.
type Unexpected struct{ Err error }

func (u *Unexpected) Error() string { return u.Err.Error() }

func (u *Unexpected) Unwrap() error { return u.Err }

// Unexpectedf is fmt.Errorf for such an error.
func Unexpectedf(format string, args ...any) error { return &Unexpected{fmt.Errorf(format, args...)} }
