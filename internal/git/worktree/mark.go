package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Mark is the state of a worktree at one time. It survives JSON, and its zero
// value is the worktree as it was made.
type Mark struct {
	Tip string `json:"tip,omitempty"` // of the worktree's branch
	// Away is what was checked out instead of that branch, and Head its commit.
	Away string `json:"away,omitempty"`
	Head string `json:"head,omitempty"`
	// Files has a fingerprint of each uncommitted path, quoted as it may not be UTF-8.
	Files map[string]string `json:"files,omitempty"`
	// Seen has the stashes, abandoned commits and states that were there.
	Seen map[string]bool `json:"seen,omitempty"`
}

// InspectSince says what changed after an earlier mark, in the words of
// Changes.Summary. If it cannot tell, it says so and returns the earlier mark.
func InspectSince(ctx context.Context, w Worktree, earlier Mark) (summary string, now Mark) {
	in := inspection{Worktree: w, ctx: ctx, earlier: earlier, marking: true}
	if summary = in.inspect().Summary; in.err != nil {
		return summary, earlier
	}
	return summary, in.now
}

const (
	// readLimit is the size above which a file is judged by its size and time.
	readLimit = 4 << 20
	// absent is the fingerprint of a path that is not there.
	absent = "absent"
)

// fingerprint changes when a file does, or anything in a folder.
func fingerprint(ctx context.Context, path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return absent
	}
	sum := sha256.New()
	fmt.Fprintln(sum, info.Mode()&(fs.ModeType|0o100))
	if target, err := os.Readlink(path); err == nil {
		fmt.Fprint(sum, target)
	} else if !info.Mode().IsRegular() || info.Size() > readLimit || copyFile(sum, path) != nil {
		_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				if info, err := entry.Info(); err == nil {
					fmt.Fprintln(sum, name, info.Mode(), info.Size(), info.ModTime().UnixNano())
				}
			}
			return ctx.Err()
		})
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

func copyFile(to io.Writer, path string) error {
	file, err := openRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, io.LimitReader(file, readLimit))
	return err
}
