// Package refusal holds the errors that a client is meant to read: a request
// was understood and turned down, and nothing changed.
package refusal

import "fmt"

// Error starts with an upper-case code, such as "ERR" or "EXISTS", and goes on the wire as it is.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats a refusal. The format starts with the code.
func Errorf(format string, args ...any) error {
	return Error(fmt.Sprintf(format, args...))
}

// TooLarge is a refusal by a limit on size that Redis lacks. Scripts written for Redis do not expect one, so it stops them.
type TooLarge struct{ Refusal Error }

func (e TooLarge) Error() string { return string(e.Refusal) }
func (e TooLarge) Unwrap() error { return e.Refusal }

// TooLargef is Errorf for such a limit.
func TooLargef(format string, args ...any) error {
	return TooLarge{Error(fmt.Sprintf(format, args...))}
}
