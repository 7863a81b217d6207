package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// RestoreOptions narrows or forces a restore.
type RestoreOptions struct {
	// Paths limits it to these files and folders, relative to the workspace's root
	// and with forward slashes. It implies FilesOnly.
	Paths     []string
	FilesOnly bool
	ChatOnly  bool
	DryRun    bool // plan, and write nothing
	// Force goes on although a turn is running in the workspace, or another
	// session's work would be undone. Everything is still saved first.
	Force bool
}

// Change is one path that a restore creates, updates or deletes.
type Change struct {
	Path   string `json:"path"`
	Action string `json:"action"` // create, update or delete
	Folder bool   `json:"folder,omitempty"`
}

// Skipped is a path that was left alone, and why.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Restored is the result of a restore.
type Restored struct {
	// Status is "ok", or "partial" if paths were kept or the target lacks harness values.
	Status string
	// Target is what was restored. Its Values hold the harness's state.
	Target snapshot.Snapshot
	// Before holds the files and conversation as they were: a safety snapshot,
	// unless the newest one had them already. After holds the result; it is Before
	// if there was nothing to do. A dry run sets neither.
	Before, After snapshot.Snapshot
	Changes       []Change
	// Kept are paths in the way of the target whose bytes the store lacks. They
	// were not touched, and the restore also returns a [*ConflictError].
	Kept []Skipped
	// Spared are paths that this workspace or the target leaves out of snapshots.
	Spared []Skipped
	// Files and Chat say what was restored. Files is false where the session has
	// no workspace or the target recorded none; Chat is true if the leaf moved.
	Files, Chat bool
}

// jobKind is the operation that a restoreJob serves.
type jobKind int

const (
	restoring jobKind = iota
	resuming
	forking // a fork's first checkout: a resume that runs no restore hook
	undoing
	merging // target.Files was made for the job, and no ref reaches it
)

// restoreJob is one run of the planner that restore, resume, undo and apply share.
type restoreJob struct {
	RestoreOptions
	kind    jobKind
	mergeOp string // the caller's name for a merge
	target  snapshot.Snapshot
	root    string // the folder to move the session to, if any
	// prepare runs once the branch is settled, and may complete the job.
	prepare func(*Tx, *restoreJob) error
	// approve may refuse the plan, unless the job is forced.
	approve func(*Tx, *workspace.Plan) error
	// source is a session whose work the job may undo like the session's own.
	source string
}

func (job *restoreJob) resumes() bool { return job.kind == resuming || job.kind == forking }

// op names the job in history.
func (job *restoreJob) op() string {
	return [...]string{restoring: "restore", resuming: "resume", forking: "resume", undoing: "undo", merging: job.mergeOp}[job.kind]
}

// Restore goes back to a snapshot, files and conversation together. The present
// state is saved first, and nothing that the store lacks is deleted or overwritten.
// History only grows: [Session.Undo] reverses it.
func (s *Session) Restore(ctx context.Context, target snapshot.Snapshot, o RestoreOptions) (Restored, error) {
	if target.Commit.IsZero() {
		return Restored{}, problem.New(ErrInvalid, "no snapshot to restore: get one from Resolve")
	}
	return s.restore(ctx, &restoreJob{RestoreOptions: o, kind: restoring, target: target})
}

// Apply changes the workspace to files that merge works out from the current ones,
// with all the care of [Session.Restore]. merge writes new objects to b, and reads
// through b.Repo(). op names the operation in history, and from is its source.
func (s *Session) Apply(ctx context.Context, op string, from snapshot.Snapshot, o RestoreOptions,
	merge func(b *repo.Batch, current snapshot.Files) (snapshot.Files, error),
) (Restored, error) {
	o.FilesOnly = true
	prepare := func(tx *Tx, job *restoreJob) error {
		if !tx.hasWorkspace() {
			return s.errNoWorkspace()
		}
		current, err := tx.currentFiles(ctx)
		if err == nil {
			job.target.Files, err = merge(tx.writer.Batch(), current)
		}
		return err
	}
	return s.restore(ctx, &restoreJob{RestoreOptions: o, kind: merging, mergeOp: op, target: from, prepare: prepare})
}

func (s *Session) errNoWorkspace() error {
	return problem.New(ErrInvalid, "session %s has no workspace: give it one with sessgit resume --to DIR", s.shortID())
}

func (s *Session) restore(ctx context.Context, job *restoreJob) (result Restored, err error) {
	if job.FilesOnly = job.FilesOnly || len(job.Paths) > 0; job.FilesOnly && job.ChatOnly {
		return Restored{}, problem.New(ErrInvalid, "a restore of only the conversation cannot also be of files: drop one of the two")
	}
	err = s.write(ctx, access{files: true, root: job.root, fullScan: true}, func(tx *Tx) error {
		if job.FilesOnly && !tx.hasWorkspace() {
			return s.errNoWorkspace()
		}
		plan, err := tx.planRestore(ctx, job)
		if err != nil {
			return err
		}
		result = job.result(tx, plan)
		if job.DryRun {
			return errDryRun
		}
		return tx.carryOut(ctx, job, plan, &result)
	})
	switch {
	case err == errDryRun: //nolint:errorlint // It is never wrapped.
		return result, nil
	case err != nil:
		return Restored{}, err
	}
	if job.kind == resuming || job.kind == restoring {
		s.runHooks(SessionRestore)
	}
	return result, result.keptError()
}

// planRestore makes every check, and stores nothing. The plan is nil if no files are restored.
func (tx *Tx) planRestore(ctx context.Context, job *restoreJob) (*workspace.Plan, error) {
	if err := tx.checkQuiet(job); err != nil {
		return nil, err
	}
	if err := tx.closeTurn(ctx, "the session went back to an earlier point"); err != nil {
		return nil, err
	}
	if job.prepare != nil {
		if err := job.prepare(tx, job); err != nil {
			return nil, err
		}
	}
	if err := tx.checkTarget(job); err != nil {
		return nil, err
	}
	if job.ChatOnly || !tx.hasWorkspace() || job.target.Files.IsZero() {
		return nil, nil
	}
	if _, err := tx.currentFiles(ctx); err != nil {
		return nil, err
	}
	plan, err := tx.files.Plan(ctx, tx.writer.Batch().Repo(), tx.capture, workspace.Files(job.target.Files), workspace.PlanOptions{Paths: job.Paths})
	if err != nil || job.Force {
		return plan, err
	}
	if job.approve != nil {
		return plan, job.approve(tx, plan)
	}
	return plan, tx.checkOthersWork(job, plan)
}

func (job *restoreJob) result(tx *Tx, plan *workspace.Plan) Restored {
	r := Restored{Status: "ok", Target: job.target, Files: plan != nil}
	r.Chat = !job.FilesOnly && job.target.Session.Leaf != tx.state().Leaf
	if plan != nil {
		for _, c := range plan.Changes {
			r.Changes = append(r.Changes, Change{Path: c.Path, Action: string(c.Action), Folder: c.Folder})
		}
		r.Kept, r.Spared = skippedOf(plan.Kept), skippedOf(plan.Spared)
	}
	if len(r.Kept) > 0 || len(job.target.SkippedValues) > 0 {
		r.Status = "partial"
	}
	return r
}

func skippedOf(paths []workspace.Skipped) []Skipped {
	var out []Skipped
	for _, p := range paths {
		out = append(out, Skipped(p))
	}
	return out
}

func (r Restored) keptError() error {
	if len(r.Kept) == 0 {
		return nil
	}
	var paths []string
	for _, kept := range r.Kept {
		paths = append(paths, kept.Path)
	}
	return &ConflictError{Paths: paths, Message: fmt.Sprintf("restored all but %s, whose present bytes are in no snapshot: move them away and restore again", namePaths(paths))}
}

// carryOut saves the present state, writes the files, and commits the result.
func (tx *Tx) carryOut(ctx context.Context, job *restoreJob, plan *workspace.Plan, r *Restored) error {
	// Into an empty folder, there is nothing to save and nothing to undo.
	checkout := plan != nil && job.root != "" && tx.capture.Files.Tree == repo.EmptyTree()
	changes := r.Chat || len(r.Changes) > 0
	if changes {
		if err := tx.saveBefore(ctx, plan != nil && !checkout); err != nil {
			return err
		}
	}
	if err := tx.commit(ctx); err != nil {
		return err
	}
	r.Before, r.After = tx.tip(), tx.tip()
	if err := tx.moveIn(job); err != nil {
		return err
	}
	restored := snapshot.Restored{Op: job.op(), From: job.target.Origin()}
	if len(r.Changes) > 0 {
		if err := tx.writeFiles(ctx, job, plan, restored); err != nil {
			return err
		}
		after := job.result(tx, plan) // Files that changed meanwhile are kept too.
		r.Kept, r.Status = after.Kept, after.Status
	}
	if checkout && !r.Chat && snapshot.Files(tx.capture.Files) == tx.tip().Files {
		tx.captured = append(tx.captured, tx.tip())
	} else if changes {
		var err error
		if r.After, err = tx.stageResult(ctx, job, *r, restored); err != nil {
			return err
		}
	}
	if err := tx.commit(context.WithoutCancel(ctx)); err != nil {
		return job.cutOff(err)
	}
	if len(r.Changes) > 0 {
		tx.place.ClearIntent()
	}
	return nil
}

// saveBefore makes the newest snapshot hold the state that an undo returns to.
func (tx *Tx) saveBefore(ctx context.Context, files bool) error {
	changed := files && snapshot.Files(tx.capture.Files) != tx.tip().Files
	var err error
	if changed {
		_, err = tx.Snapshot(ctx, snapshot.Facts{Kind: snapshot.Safety})
	} else if tx.state().Leaf != tx.tip().Session.Leaf {
		_, err = tx.writer.Stage(snapshot.Facts{Kind: snapshot.Meta}, snapshot.Files{})
	}
	return err
}

// moveIn makes the session current in the folder, and lets a resumed one take turns again.
func (tx *Tx) moveIn(job *restoreJob) error {
	if job.resumes() && tx.state().Stopped {
		if err := tx.addMeta(journal.Meta{Stopped: new(false)}); err != nil {
			return err
		}
	}
	if job.root != "" {
		return tx.bind()
	}
	return tx.makeCurrent()
}

func (tx *Tx) writeFiles(ctx context.Context, job *restoreJob, plan *workspace.Plan, restored snapshot.Restored) error {
	if err := tx.interruptOthers(ctx); err != nil {
		return err
	}
	if err := tx.place.Intend(project.Intent{After: tx.tip().Origin(), Restored: restored, Finish: job.command(tx.state().ID, tx.place.Root)}); err != nil {
		return err
	}
	options := tx.captureOptions(job.target.Files)
	if job.kind == merging {
		options = tx.captureOptions()
	}
	b := tx.writer.Batch()
	after, err := plan.Apply(ctx, b.Repo(), b, options)
	if err != nil {
		return job.cutOff(err)
	}
	tx.capture = after
	return nil
}

func (tx *Tx) stageResult(ctx context.Context, job *restoreJob, r Restored, restored snapshot.Restored) (snapshot.Snapshot, error) {
	at := job.target.Session
	if r.Chat {
		if err := tx.add(journal.Entry{Type: journal.TypeLeaf, LeafID: at.Leaf}); err != nil {
			return snapshot.Snapshot{}, err
		}
		at.Native.Sealed = at.Native.Agent != ""
		if err := tx.writer.SetNative(at.Native); err != nil {
			return snapshot.Snapshot{}, err
		}
	}
	facts := snapshot.Facts{Kind: snapshot.Restore, Restored: &restored, Description: job.describe()}
	if !job.FilesOnly {
		facts.External, facts.Values, facts.SkippedValues = job.target.External, job.target.Values, job.target.SkippedValues
	}
	if !r.Files {
		return tx.writer.Stage(facts, snapshot.Files{})
	}
	return tx.Snapshot(ctx, facts)
}

func (job *restoreJob) describe() string {
	what := fmt.Sprintf("%s snapshot %s", job.target.Kind, job.target.Commit.Short())
	if kind := job.target.Kind; kind == snapshot.Delta || kind == snapshot.Supplement {
		what = fmt.Sprintf("turn %d", job.target.Turn())
	}
	switch {
	case job.kind == undoing:
		return "Undo, back to " + what
	case job.resumes():
		return "Resume at " + what
	case job.kind == merging:
		return fmt.Sprintf("%s: %s of session %s", job.op(), what, snapshot.ShortID(job.target.Session.ID))
	case len(job.Paths) > 0:
		return "Restore " + namePaths(job.Paths) + " from " + what
	case job.FilesOnly:
		return "Restore the files of " + what
	case job.ChatOnly:
		return "Restore the conversation of " + what
	}
	return "Restore " + what
}

// command is the command line that finishes the job after it was cut off.
func (job *restoreJob) command(session, root string) string {
	if job.kind == merging || job.kind == undoing {
		return term.Quote("sessgit", "undo", "-s", session)
	}
	argv := []string{"sessgit", "restore", job.target.Commit.Short(), "-s", session}
	if job.Force {
		argv = append(argv, "--force")
	}
	if len(job.Paths) > 0 {
		argv = append(argv, "-C", root) // The command line takes paths from where the user stands.
	}
	if job.FilesOnly {
		argv = slices.Concat(argv, []string{"--files-only", "--"}, job.Paths)
	}
	return term.Quote(argv...)
}

func (job *restoreJob) cutOff(cause error) error {
	return fmt.Errorf("the %s stopped partway, and nothing is lost: %w: run it again to finish, or sessgit undo to go back", job.op(), cause)
}
