package mailbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// requestsIn names the requests in dir, oldest first.
func requestsIn(dir string) (stems []string) {
	entries, _ := os.ReadDir(dir)
	var requests []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() && strings.HasSuffix(info.Name(), requestSuffix) {
			requests = append(requests, info)
		}
	}
	slices.SortFunc(requests, func(a, b fs.FileInfo) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	for _, info := range requests {
		stems = append(stems, strings.TrimSuffix(info.Name(), requestSuffix))
	}
	return stems
}

// openOutbox refuses a folder that its child has swapped for a link.
func openOutbox(dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	opened, openedErr := root.Stat(".")
	named, namedErr := os.Lstat(dir)
	if errors.Join(openedErr, namedErr) != nil || !os.SameFile(opened, named) {
		return nil, errors.Join(fmt.Errorf("%s is not a folder", dir), root.Close())
	}
	return root, nil
}

var errIrregular = errors.New("a request must be a regular file, not a link or a pipe")

func openRequest(root *os.Root, name string) (*os.File, error) {
	named, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() || named.Sys().(*syscall.Stat_t).Nlink != 1 {
		return nil, errIrregular
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(errIrregular, file.Close())
	}
	return file, nil
}

func readRequest(file *os.File, limit int64) ([]byte, error) {
	request, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(request)) > limit {
		return nil, fmt.Errorf("a request may have %d MiB at most", limit>>20)
	}
	return request, err
}

func writeAnswer(root *os.Root, stem string, answer []byte) error {
	draft := stem + answerSuffix + draftSuffix
	_ = root.Remove(draft)
	file, err := root.OpenFile(draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(answer)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return root.Rename(draft, stem+answerSuffix)
}
