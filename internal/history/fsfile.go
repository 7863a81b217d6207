package history

import (
	"errors"
	"io"
	"io/fs"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

var errIsFolder = errors.New("is a directory")

// openFile streams a blob. A blob is compressed, so a Read after a Seek goes through
// all that lies before: from the start again, if the Seek went back.
type openFile struct {
	repo *repo.Repo
	path string
	info fileInfo

	stream   io.ReadCloser // nil until the first Read
	streamed int64
	offset   int64 // of the next Read
	closed   bool
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *openFile) Read(p []byte) (int, error) {
	n, err := f.read(p)
	f.offset, f.streamed = f.offset+int64(n), f.streamed+int64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is the store's failure
		err = &fs.PathError{Op: "read", Path: f.path, Err: err}
	}
	return n, err
}

func (f *openFile) read(p []byte) (int, error) {
	if f.closed {
		return 0, fs.ErrClosed
	}
	if f.stream == nil || f.streamed > f.offset {
		if err := f.closeStream(); err != nil {
			return 0, err
		}
		stream, _, err := f.repo.OpenBlob(f.info.member.ID)
		if err != nil {
			return 0, err
		}
		f.stream, f.streamed = stream, 0
	}
	if f.streamed < f.offset {
		passed, err := io.CopyN(io.Discard, f.stream, f.offset-f.streamed)
		f.streamed += passed
		if err != nil {
			return 0, err
		}
	}
	return f.stream.Read(p)
}

// Seek is what net/http needs to serve a file.
func (f *openFile) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.info.size
	}
	if offset < 0 {
		return 0, &fs.PathError{Op: "seek", Path: f.path, Err: fs.ErrInvalid}
	}
	f.offset = offset
	return offset, nil
}

func (f *openFile) Close() error {
	f.closed = true
	return f.closeStream()
}

func (f *openFile) closeStream() error {
	stream := f.stream
	if stream == nil {
		return nil
	}
	f.stream = nil
	return stream.Close()
}

type openFolder struct {
	repo   *repo.Repo
	path   string
	info   fileInfo
	unread []workspace.Member
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFolder) Close() error               { return nil }

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.path, Err: errIsFolder}
}

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i := range entries {
		entries[i] = folderEntry{f.repo, f.unread[i]}
	}
	f.unread = f.unread[n:]
	return entries, nil
}

// folderEntry looks its size up only when asked, so a walk opens no blob.
type folderEntry struct {
	repo   *repo.Repo
	member workspace.Member
}

func (e folderEntry) Name() string               { return e.member.Name }
func (e folderEntry) IsDir() bool                { return e.member.Mode.IsDir() }
func (e folderEntry) Type() fs.FileMode          { return e.member.Mode.Type() }
func (e folderEntry) Info() (fs.FileInfo, error) { return infoOf(e.repo, e.member) }
