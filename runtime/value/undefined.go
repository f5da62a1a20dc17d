package value

// Undefined stands for a variable, attribute or item that does not exist.
// It can be passed around and indexed; any other use is an *UndefinedError.
type Undefined struct {
	// Explain says what is missing. It is a function because most undefined
	// values meet `default` and are never reported.
	Explain func() string
	// Lenient marks the result of an inline `if` without `else`, which prints
	// as nothing instead of failing.
	Lenient bool
	// Cause, if set, is a failure that was put off until the value is used. Only
	// the templating of ansible-core 2.20 does that, and `default` does not hide it.
	Cause error
}

// NewUndefined returns an Undefined with a fixed explanation.
func NewUndefined(explanation string) *Undefined {
	return &Undefined{Explain: func() string { return explanation }}
}

// Err is the error for using u.
func (u *Undefined) Err() error {
	if u.Cause != nil {
		return u.Cause
	}
	return &UndefinedError{Undefined: u}
}

// UndefinedError reports the use of an undefined value.
type UndefinedError struct{ Undefined *Undefined }

func (e *UndefinedError) Error() string { return e.Undefined.Explain() }

// Defined returns an *UndefinedError when v is undefined.
func Defined(v Value) error {
	if u, ok := v.(*Undefined); ok && !u.Lenient {
		return u.Err()
	}
	return nil
}
