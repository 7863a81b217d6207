package project

// identity tells a folder from another at the same path, and follows it when it
// moves. The zero value is that of a folder which cannot be looked at.
type identity struct {
	inode uint64
	birth int64 // in nanoseconds; zero where the file system keeps none
}

// proves reports whether both are surely of one folder. An inode alone is no proof,
// since a new folder gets that of one which was just removed.
func (i identity) proves(other identity) bool { return i.birth != 0 && i == other }

// disproves reports whether they are surely of two folders. Without birth times, the
// inodes may be made up afresh at each mount.
func (i identity) disproves(other identity) bool {
	return i.birth != 0 && other.birth != 0 && i.birth != other.birth
}
