package worktree

import (
	"context"
	"path/filepath"
)

// includeFile names, in gitignore's syntax, the ignored files that a worktree needs.
const includeFile = ".worktreeinclude"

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
