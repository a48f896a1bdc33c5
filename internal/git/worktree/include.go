package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// includeFile names, in gitignore's syntax, the ignored files that a worktree needs.
const includeFile = ".worktreeinclude"

const maxIncludeFile = 256 << 10

// includedFiles lists what the checkout's includeFile names and git ignores, among
// these paths if there are any. A nested repository is one name that ends in a slash.
func (w Worktree) includedFiles(ctx context.Context, among ...string) ([]string, error) {
	top := w.Checkout()
	if missing(filepath.Join(top, includeFile)) {
		return nil, nil
	}
	out, err := w.inCheckout(ctx, top, Call{}, append([]string{"--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-from", includeFile, "--"}, among...)...)
	if err != nil || out == "" {
		return nil, err
	}
	names := splitNonEmpty(out, "\x00")
	for i := range names {
		names[i] = "./" + names[i] // or a colon at the start would mean something to git
	}
	out, err = w.inCheckout(ctx, top, Call{Stdin: withNames(names)}, "check-ignore", "-z", "--stdin", "--no-index")
	if err != nil && ExitStatus(err) != 1 {
		return nil, err
	}
	names = splitNonEmpty(out, "\x00")
	for i := range names {
		names[i] = names[i][len("./"):]
	}
	return names, nil
}

// copyIncluded copies the included files from the checkout, and reports whether there are any.
func (w Worktree) copyIncluded(ctx context.Context) (bool, error) {
	if info, err := os.Stat(filepath.Join(w.Checkout(), includeFile)); err == nil && info.Size() > maxIncludeFile {
		return false, fmt.Errorf("%s is larger than %d KiB; shorten it", includeFile, maxIncludeFile>>10)
	}
	names, err := w.includedFiles(ctx)
	if err != nil {
		return false, fmt.Errorf("cannot read %s: %w", includeFile, err)
	}
	c := newCopier(w.Checkout(), w.Path)
	for _, name := range names {
		// The .git file of a nested worktree or submodule would make the copy share its index.
		if strings.HasSuffix(name, "/") && !isFolder(filepath.Join(c.from, name, ".git")) {
			continue
		}
		if err := c.copyAll(ctx, name); err != nil {
			return true, fmt.Errorf("cannot copy %q, which %s names: %w", name, includeFile, err)
		}
	}
	return len(names) > 0, nil
}
