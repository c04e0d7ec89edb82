package cli

import (
	"errors"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source"
)

// locateSourceFault gives the user's fault its exit code and its line. Other errors stay as they are.
func locateSourceFault(err error, set *manifest.Set) error {
	invalid, ok := errors.AsType[*source.InvalidError](err)
	if !ok {
		return err
	}
	if entry, ok := errors.AsType[*object.Error](invalid.Err); ok {
		return &codedError{exitInvalid, manifest.Error{Position: set.Locate(entry.Field), Message: entry.Error()}}
	}
	return &codedError{exitInvalid, invalid.Err}
}
