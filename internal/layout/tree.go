package layout

// The entries of a snapshot's root tree.
const (
	SessionFile  = "session.json"
	ManifestFile = "manifest.json"
	JournalDir   = "journal"
	NativeDir    = "native"
	WorkspaceDir = "workspace"
)
