package relay

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/git/transfer"
	"shepherd/internal/git/worktree"
	"shepherd/internal/host/link"
	"shepherd/internal/sys/disk"
)

// repository is the bare copy of one of the person's, which may not exist yet.
func (r *relay) repository(key string) (worktree.Worktree, error) {
	// git records a worktree's repository by its real path.
	_ = os.Mkdir(r.home.Repositories(), 0o700)
	all, err := filepath.EvalSymlinks(r.home.Repositories())
	if err != nil {
		return worktree.Worktree{}, err
	}
	return worktree.OfBare(filepath.Join(all, key), r.environment())
}

func (r *relay) supply(s *link.Stream, _ string, q link.Supplies) error {
	ctx := s.Context()
	w, err := r.repository(q.Repository)
	if err != nil {
		return err
	}
	r.supplying.Lock()
	defer r.supplying.Unlock()
	if err := prepareRepository(ctx, w, q); err != nil {
		return err
	}
	if !transfer.HasWhole(ctx, w, strings.Fields(q.Base+" "+q.Tip)) {
		if err := link.Send(s, link.Stock{Lacks: true, Has: transfer.Tips(ctx, w)}); err != nil {
			return err
		} else if err := s.ReceiveBytes(func(pack io.Reader) error { return transfer.Unpack(ctx, w, pack, true) }); err != nil {
			return err
		}
	}
	if q.Tip != "" {
		// A branch that is checked out here is a child's own, and newer than the person's copy of it.
		ref := "refs/heads/" + q.Branch
		if now, _ := w.RunInRepo(ctx, worktree.Call{}, "for-each-ref", "--format=%(objectname)%(worktreepath)", ref); now == "" || transfer.IsID(now) && now != q.Tip {
			if _, err := w.RunInRepo(ctx, worktree.Call{}, "update-ref", ref, q.Tip); err != nil {
				return err
			}
		}
	}
	return link.Send(s, link.Stock{})
}

func prepareRepository(ctx context.Context, w worktree.Worktree, q link.Supplies) (err error) {
	git := func(args ...string) {
		if err == nil {
			_, err = w.RunInRepo(ctx, worktree.Call{}, args...)
		}
	}
	if _, missing := os.Stat(filepath.Join(w.GitDir, "objects")); missing != nil {
		format := map[int]string{40: "sha1", 64: "sha256"}[len(q.Base)]
		err = os.MkdirAll(w.GitDir, 0o700)
		// With a HEAD that names no branch, git counts none as checked out.
		git("init", "--quiet", "--bare", "--object-format="+format, "--initial-branch=shepherd-none")
	}
	if q.Name != "" {
		// A worktree is told from its reflogs, which a bare repository does not keep by itself.
		git("config", "core.logAllRefUpdates", "true")
		git("config", "user.name", q.Name)
		git("config", "user.email", q.Email)
	}
	if path := filepath.Join(w.GitDir, "shallow"); len(q.Shallow) > 0 {
		earlier, _ := os.ReadFile(path)
		all := slices.Compact(slices.Sorted(slices.Values(append(strings.Fields(string(earlier)), q.Shallow...))))
		err = errors.Join(err, disk.Replace(path, []byte(strings.Join(all, "\n")+"\n")))
	}
	return err
}

func (r *relay) export(s *link.Stream, _ string, q link.InWorktree[link.Wanted]) error {
	_ = s.SendBytes(func(to io.Writer) error {
		w, err := r.repository(q.Launch.Checkout.Repository)
		if err != nil {
			return err
		}
		return transfer.Pack(s.Context(), w, q.Question.Objects, q.Question.Has, to)
	})
	return nil
}
