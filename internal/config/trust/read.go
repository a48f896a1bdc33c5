package trust

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxFileSize bounds a settings file, a definition or a skill.
const MaxFileSize = 256 << 10

// ReadText reads a text file that a stranger may have written, without its
// byte-order mark. A link to a pipe, a device or a huge file is refused at
// once. An error starts with the path.
func ReadText(path string) ([]byte, error) {
	text, err := ReadBounded(path, MaxFileSize)
	if err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, fmt.Errorf("%s:%d: not UTF-8 text; save it as UTF-8", path, 1+bytes.Count(text[:at], []byte("\n")))
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// Absent reports whether an error from reading means that nothing is there.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// ReadBounded reads a regular file of up to limit bytes.
func ReadBounded(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	switch {
	case int64(len(text)) <= limit:
		return text, err
	case limit < 1<<20:
		return nil, fmt.Errorf("larger than %d KiB; shorten it", limit>>10)
	default:
		return nil, fmt.Errorf("larger than %d MiB; shorten it", limit>>20)
	}
}
