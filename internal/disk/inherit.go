package disk

import (
	"context"
	"os/exec"
	"time"
)

// AcquireFor is [Acquire] of an exclusive lock that programs can inherit: once
// share has been called on one, the lock outlives a kill of this process for as
// long as that program runs.
func AcquireFor(ctx context.Context, path string, wait time.Duration) (share func(*exec.Cmd), release func(), err error) {
	for {
		lock, err := Acquire(ctx, path, Exclusive, wait)
		if err != nil {
			return nil, nil, err
		}
		if share, release, err = inheritable(lock, path); share != nil || err != nil {
			return share, release, err
		}
	}
}
