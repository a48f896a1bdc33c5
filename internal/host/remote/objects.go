package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shepherd/internal/git/transfer"
	"shepherd/internal/git/worktree"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/tasks"
)

func git(ctx context.Context, w worktree.Worktree, args ...string) (string, error) {
	return w.RunInRepo(ctx, worktree.Call{}, args...)
}

func tipOf(ctx context.Context, w worktree.Worktree, branch string) string {
	tip, _ := git(ctx, w, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return tip
}

// supply gives the host the worktree's base and target, and no other branch of the person's. For commits it also says who they are.
func (c child) supply(ctx context.Context, w worktree.Worktree, forCommits bool) error {
	return c.supplyAt(ctx, w, w.Target, tipOf(ctx, w, w.Target), forCommits)
}

func (c child) supplyAt(ctx context.Context, w worktree.Worktree, branch, tip string, forCommits bool) error {
	shallow, _ := os.ReadFile(filepath.Join(w.GitDir, "shallow"))
	q := link.Supplies{Repository: repositoryKey(w), Base: w.Base, Branch: branch, Tip: tip, Shallow: strings.Fields(string(shallow))}
	if forCommits {
		person, _ := git(ctx, w, "var", "GIT_COMMITTER_IDENT")
		q.Name, person, _ = strings.Cut(person, " <")
		q.Email, _, _ = strings.Cut(person, ">")
	}
	return converse(ctx, c, link.Supply, q, func(s *link.Stream) error {
		stock, err := link.Receive[link.Stock](s)
		if err != nil || !stock.Lacks {
			return err
		}
		unsent := s.SendBytes(func(to io.Writer) error { return transfer.Pack(ctx, w, strings.Fields(w.Base+" "+tip), stock.Has, to) })
		_, err = link.Receive[link.Stock](s)
		return cmp.Or(err, unsent)
	})
}

// keptRef holds the work that has come home, with what is not committed as a commit on top.
func keptRef(w worktree.Worktree) string {
	return fmt.Sprintf("refs/shepherd/hosts/%.6x", sha256.Sum256([]byte(w.Path)))
}

// bringHome fetches the objects of what a host says that a worktree holds, and gives that as git here sees it.
func (c child) bringHome(ctx context.Context, plan launch.Plan, work tasks.Work, more ...string) (_ tasks.Work, err error) {
	w, wanted := *plan.Worktree, append([]string{work.Base, work.Head, work.Tree}, more...)
	if slices.ContainsFunc(wanted, func(id string) bool { return !transfer.IsID(id) }) {
		return work, errors.New("it named work by something that is no id of git's")
	}
	earlier, _ := git(ctx, w, "log", "--max-count=1", "--no-show-signature", "--format=%P %T", "--ignore-missing", keptRef(w), "--")
	if !transfer.HasWhole(ctx, w, wanted) {
		has := append(strings.Fields(earlier), w.Base, tipOf(ctx, w, w.Target))
		if err := converse(ctx, c, link.Export, inWorktree(plan, link.Wanted{Objects: wanted, Has: has}), func(s *link.Stream) error {
			return s.ReceiveBytes(func(pack io.Reader) error { return transfer.Unpack(ctx, w, pack, false) })
		}); err != nil {
			return work, err
		} else if !transfer.HasWhole(ctx, w, wanted) {
			return work, errors.New("it sent only a part of the work")
		}
	}
	if earlier != work.Head+" "+work.Tree {
		if err := keep(ctx, w, work); err != nil {
			return work, err
		}
	}
	if tipOf(ctx, w, w.Branch) != work.Head {
		worktree.MoveBranch(ctx, w, work.Head)
	}
	baseTree, err := git(ctx, w, "rev-parse", "--verify", work.Base+"^{commit}^{tree}")
	work.Empty, work.OnBranch = work.Tree == baseTree, ""
	return work, err
}

func keep(ctx context.Context, w worktree.Worktree, work tasks.Work) error {
	commit, err := w.RunInRepo(ctx, worktree.Call{Env: worktree.OwnIdentity()}, "commit-tree", "--no-gpg-sign", "-m", "Uncommitted work in "+w.Path, "-p", work.Head, work.Tree)
	if err == nil {
		_, err = git(ctx, w, "update-ref", keptRef(w), commit)
	}
	return err
}

// release drops what a worktree that is gone had here. A branch with commits stays, unless they have landed.
func release(ctx context.Context, w worktree.Worktree, landed bool) error {
	if _, gone := os.Stat(w.GitDir); gone != nil || w.Path == "" {
		return nil //nolint:nilerr // they went with the repository
	}
	_, err := git(ctx, w, "update-ref", "-d", keptRef(w))
	return errors.Join(err, worktree.DropBranch(ctx, w, landed))
}
