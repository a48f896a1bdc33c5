package worktree

import (
	"syscall"
	"testing"
)

func TestCheckoutHasTheCallersUmask(t *testing.T) {
	const modes = "ls -ld . .git src src/a new new/deep | cut -c2-10"
	for _, c := range []struct {
		daemon int
		caller *int
		want   string
	}{
		{0o077, new(0o002), "rwxrwxr-x rw-rw-r-- rwxrwxr-x rwxrwxr-x rwxrwxr-x rw-rw-r--"},
		{0o022, new(0o377), "rwx------ rw------- rwx------ rwx------ rwx------ rw-------"},
		{0o077, new(0), "rwxrwxrwx rw-rw-rw- rwxrwxrwx rwxrwxrwx rwxrwxrwx rw-rw-rw-"},
		{0o027, nil, "rwxr-x--- rw-r----- rwxr-x--- rwxr-x--- rwxr-x--- rw-r-----"},
	} {
		f := newFixture(t)
		f.sh(f.repo, "mkdir -p new/deep")
		plan := f.plan(f.repo+"/new/deep", "")
		plan.Umask = c.caller
		before := syscall.Umask(c.daemon)
		w := f.create(plan, "w")
		if after := syscall.Umask(before); after != c.daemon {
			t.Errorf("the daemon's mask became %o", after)
		}
		f.expect(w.Path, modes, c.want)
	}
}
