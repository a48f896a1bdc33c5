package worktree

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALookReadsNoFileThatIsUnchanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// git passes each file that it reads through the filter.
	reads := filepath.Join(t.TempDir(), "reads")
	f.sh(f.repo, `echo 'src/* filter=count' >.gitattributes; git add .gitattributes; git commit -qm filter; git config filter.count.clean 'tee -a "`+reads+`"'`)
	w := f.create(f.plan(f.repo, ""), "w")
	f.must(os.WriteFile(reads, nil, 0o600))
	before, err := Snapshot(f.Context(), w)
	f.must(err)
	f.expect(f.repo, `cat "`+reads+`"`, "")

	// An edit of the same size, most likely within the checkout's second, still shows.
	f.sh(w.Path, "echo two >src/a")
	if after, err := Snapshot(f.Context(), w); err != nil || after.Tree == before.Tree {
		t.Errorf("the edit is not in %+v: %v", after, err)
	}
}
