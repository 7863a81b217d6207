package main

import (
	"github.com/sessgit/sessgit/internal/gc"
	"github.com/sessgit/sessgit/internal/proc"
)

func upkeepCommand() command {
	return command{
		name:    "upkeep",
		summary: "Merge the store's small packs",
		details: "Commands that record start this in the background when it is due.",
		example: "sessgit upkeep",
		hidden:  true,
		run:     consolidate,
	}
}

// startUpkeep has a store's packs merged after this process has gone.
func (in *invocation) startUpkeep(store string) {
	if err := proc.DetachSelf("upkeep", "--store", store); err != nil {
		in.warnf("cannot start merging the store's packs: %v", err)
	}
}

func consolidate(in *invocation) error {
	snapshots, err := in.Snapshots()
	if err != nil {
		return err
	}
	return gc.MergePacks(in.ctx, snapshots)
}
