package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// comparedAtOnce bounds the files in memory while their lines are counted.
const comparedAtOnce = 4

// comparison is two states of a workspace, and where to read them.
type comparison struct {
	repo     *repo.Repo
	from, to workspace.Files
	paths    []string // nil: all
}

// endsTurn reports whether a snapshot stands for its whole turn.
func endsTurn(snap snapshot.Snapshot) bool {
	return snap.Kind == snapshot.Delta || snap.Kind == snapshot.Supplement
}

// snapshotBefore returns the state that a turn, or any other snapshot, started
// from. It is zero before the first.
func snapshotBefore(snapshots *snapshot.Store, snap snapshot.Snapshot) (snapshot.Snapshot, error) {
	switch {
	case snap.Parent.IsZero():
		return snapshot.Snapshot{}, nil
	case endsTurn(snap):
		return snapshots.Search(snap, func(older snapshot.Snapshot) bool { return older.Turn() < snap.Turn() })
	}
	return snapshots.Read(snap.Parent)
}

// changeOf is what a turn, or any other snapshot, changed.
func changeOf(snapshots *snapshot.Store, snap snapshot.Snapshot) (c comparison, err error) {
	if snap.Kind == snapshot.Supplement { // It may hold edits that the user made after the turn.
		if snap, err = snapshots.AfterTurn(snap, snap.Turn()); err != nil {
			return c, err
		}
	}
	before, err := snapshotBefore(snapshots, snap)
	return between(snapshots, before, snap), err
}

func between(snapshots *snapshot.Store, from, to snapshot.Snapshot) comparison {
	return comparison{repo: snapshots.Repo(), from: workspace.Files(from.Files), to: workspace.Files(to.Files)}
}

// unrecorded compares a session's tip with its workspace as it is now. The files
// go to a batch that is never published: call release when done with them. No lock
// is held on return, so a reader in a pager holds no agent up.
func (in *invocation) unrecorded(snapshots *snapshot.Store, tip snapshot.Snapshot) (c comparison, release func(), err error) {
	dir := layout.Store(snapshots.Repo().Dir())
	place, ok := project.Of(dir, tip.Session.ID)
	if !ok {
		return c, nil, fmt.Errorf("session %s has no workspace to compare: name a turn, such as @1", snapshot.ShortID(tip.Session.ID))
	}
	if _, err := project.Folder(place.Root); err != nil {
		return c, nil, err
	}
	config, err := in.settings()
	if err != nil {
		return c, nil, err
	}
	files := workspace.Workspace{Root: place.Root, CacheDir: dir.WorkspaceCache(place.ID), Exclude: project.Excluded(string(dir)), Progress: in.progress.Update}
	if files.Limits, err = config.Limits(); err != nil {
		return c, nil, err
	}
	lock, err := dir.LockWorkspace(in.ctx, place.ID)
	if err != nil {
		return c, nil, err
	}
	defer lock.Release()
	batch, from := snapshots.Repo().NewBatch(), workspace.Files(tip.Files)
	capture, err := files.Capture(in.ctx, batch, workspace.CaptureOptions{Held: []workspace.Files{from}})
	if err != nil {
		batch.Discard()
		return c, nil, err
	}
	return comparison{repo: batch.Repo(), from: from, to: capture.Files}, batch.Discard, nil
}

// changedFiles lists what differs. It counts the lines of the first limit files,
// or of all if limit is 0.
func (in *invocation) changedFiles(c comparison, limit int) ([]patch.File, error) {
	files, err := patch.Changes(in.ctx, c.repo, c.from, c.to, patch.Options{Paths: c.paths})
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(in.ctx)
	group.SetLimit(comparedAtOnce)
	for i := 0; i < len(files) && (limit == 0 || i < limit); i++ {
		group.Go(func() error { return files[i].Compare(ctx, c.repo, false) })
	}
	return orEmpty(files), group.Wait()
}

// printFiles prints a line for each file that differs, up to limit unless that is 0.
func (in *invocation) printFiles(margin string, c comparison, limit int) error {
	files, err := in.changedFiles(c, limit)
	if err != nil {
		return err
	}
	var table term.Table
	for i, file := range files {
		if limit > 0 && i == limit {
			table.Row(margin + in.style.Dim("… "+term.Counted(len(files)-limit, "more file")))
			break
		}
		table.Row(margin+in.fileLabel(file), in.lineCounts(file))
	}
	in.printTable(&table)
	return nil
}

func (o *output) fileLabel(file patch.File) string {
	path := term.Line(file.Path, 0)
	switch file.Status {
	case patch.Added:
		return o.style.Green("A ") + path
	case patch.Deleted:
		return o.style.Red("D ") + path
	case patch.Renamed:
		return o.style.Cyan("R ") + term.Line(file.OldPath, 0) + " → " + path
	}
	return o.style.Yellow("M ") + path
}

func (o *output) lineCounts(file patch.File) string {
	var parts []string
	if file.Binary {
		parts = append(parts, o.style.Dim("binary"))
	}
	if file.Added > 0 {
		parts = append(parts, o.style.Green(fmt.Sprintf("+%d", file.Added)))
	}
	if file.Deleted > 0 {
		parts = append(parts, o.style.Red(fmt.Sprintf("-%d", file.Deleted)))
	}
	if file.OldMode != "" && file.NewMode != "" && file.OldMode != file.NewMode {
		parts = append(parts, o.style.Dim("mode "+file.NewMode))
	}
	return strings.Join(parts, " ")
}

// printPatch prints a patch: safe and coloured for a terminal, else exact, for git apply.
func (in *invocation) printPatch(c comparison) error {
	options := patch.Options{Paths: c.paths, Binary: true}
	if in.terminal() {
		options.Binary, options.Paint = false, in.paintPatch
	}
	return patch.Write(in.ctx, in, c.repo, c.from, c.to, options)
}

func (o *output) paintPatch(kind patch.Kind, line string) string {
	line = term.Safe(line)
	switch kind {
	case patch.AddedLine:
		return o.style.Green(line)
	case patch.DeletedLine:
		return o.style.Red(line)
	case patch.FileHeader:
		return o.style.Bold(line)
	case patch.HunkHeader:
		return o.style.Cyan(line)
	}
	return line
}

// pathFilter is [invocation.workspacePaths] for narrowing a command: the root lifts the filter.
func (in *invocation) pathFilter(typed []string) ([]string, error) {
	if len(typed) == 0 {
		return nil, nil
	}
	paths, err := in.workspacePaths(typed...)
	if slices.Contains(paths, ".") {
		return nil, err
	}
	return paths, err
}

// changedPaths lists the paths that differ, and those of them that were deleted. It reads no file.
func (in *invocation) changedPaths(c comparison) (changed, deleted []string, err error) {
	files, err := patch.Changes(in.ctx, c.repo, c.from, c.to, patch.Options{Paths: c.paths})
	for _, file := range files {
		if changed = append(changed, file.Path); file.Status == patch.Deleted {
			deleted = append(deleted, file.Path)
		}
	}
	return changed, deleted, err
}
