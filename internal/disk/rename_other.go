//go:build !linux && !darwin

package disk

import "errors"

func renameNew(_, _ string) error { return errors.ErrUnsupported }

func exchange(_, _ string) error { return errors.ErrUnsupported }
