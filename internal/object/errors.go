package object

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Error is one problem with a Release or its manifests. Its place is typed, so that a caller that has the input can
// find the file and line.
type Error struct {
	// Prefix is the context that wrapping errors added, such as "for member eu-1: ".
	Prefix string
	// Object is the manifest at fault. It is zero for the Release itself.
	Object ID
	// Field is the path of the field at fault, such as spec.components[0].replicas. It may be empty.
	Field string
	// Err says what is wrong there. It never quotes a Secret's values.
	Err error
}

// FieldErrorf returns an error in a field of the Release.
func FieldErrorf(path, format string, args ...any) *Error {
	return &Error{Field: path, Err: fmt.Errorf(format, args...)}
}

// Errorf returns an error in a manifest.
func Errorf(id ID, format string, args ...any) *Error {
	return &Error{Object: id, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	text := e.Prefix
	if e.Object != (ID{}) {
		text += e.Object.String() + ": "
	}
	if e.Field != "" {
		text += e.Field + ": "
	}
	return text + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errors collects problems, so that the user sees all of them at once.
type Errors []*Error

// AddField records a problem in a field of the Release.
func (e *Errors) AddField(path, format string, args ...any) {
	*e = append(*e, FieldErrorf(path, format, args...))
}

// AddObject records a problem in a manifest.
func (e *Errors) AddObject(id ID, format string, args ...any) {
	*e = append(*e, Errorf(id, format, args...))
}

// Err returns the list as an error, or nil if it is empty.
func (e Errors) Err() error {
	if len(e) == 0 {
		return nil
	}
	return e
}

// Error gives one line for each problem.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, err := range e {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

func (e Errors) Unwrap() []error {
	errs := make([]error, len(e))
	for i, err := range e {
		errs[i] = err
	}
	return errs
}

// Flatten lists the problems in an error, however they were joined and wrapped. The list has the same text as the
// error. An error that names no place becomes an item without one.
func Flatten(err error) Errors {
	var inner Errors
	switch err := err.(type) { //nolint:errorlint // This walks the tree one level at a time.
	case nil:
		return nil
	case *Error:
		return Errors{new(*err)}
	case interface{ Unwrap() error }:
		inner = Flatten(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, joined := range err.Unwrap() {
			inner = append(inner, Flatten(joined)...)
		}
	}
	if len(inner) == 0 {
		return Errors{{Err: err}}
	}
	prefix, onlyPrefixed := strings.CutSuffix(err.Error(), inner.Error())
	if !onlyPrefixed {
		return Errors{{Err: err}}
	}
	inner[0].Prefix = prefix + inner[0].Prefix
	return inner
}

// Reword returns an error with the text of each problem changed, or the error itself if none changes.
func Reword(err error, change func(string) string) error {
	if err == nil || change(err.Error()) == err.Error() {
		return err
	}
	problems := Flatten(err)
	for _, problem := range problems {
		problem.Prefix = change(problem.Prefix)
		problem.Object.Namespace, problem.Object.Name = change(problem.Object.Namespace), change(problem.Object.Name)
		problem.Err = errors.New(change(problem.Err.Error()))
	}
	return problems
}

// Index returns the path of a list's item.
func Index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// SyntaxError keeps only the line from a YAML or JSON parser's error, which may quote a secret.
func SyntaxError(err error) error {
	if line := regexp.MustCompile(`line \d+`).FindString(err.Error()); line != "" {
		return fmt.Errorf("not valid YAML or JSON, at its %s", line)
	}
	return errors.New("not valid YAML or JSON")
}
