package verbs

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"shepherd/internal/git/review"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

func pathVerb() verb {
	return verb{
		usage: "CHILD", least: 1, most: 1, first: anyChild,
		summary:  "Print a child's folder",
		examples: []string{`cd "$(shepherd path cart)"`},
		run: func(in *invocation) (err error) {
			var folder struct {
				Path string `json:"path"`
			}
			if folder.Path, err = in.Folder(in.ctx, in.args[0]); err != nil {
				return err
			}
			return show(in, folder, folder.Path)
		},
	}
}

func diffVerb() verb {
	return verb{
		usage: "CHILD… [-- PATH…]", least: 1, most: unlimited, first: anyChild, others: anyChild, takesPaths: true,
		summary: "Show all that a child has changed, or compare several",
		details: "It takes in what is not committed, and new files too. A terminal gets git's pager and colours. " +
			"Several children get a row each. Conflicts with a sibling or the target go to standard error.",
		examples: []string{"shepherd diff cart", "shepherd diff cart --stat", "shepherd diff try1 try2 try3"},
		flags:    []cli.Flag{switchFlag("stat", "only the files, and how much each has changed")},
		run:      diff,
	}
}

func diff(in *invocation) error {
	if len(in.args) > 1 {
		return compare(in)
	}
	reviewed, err := in.Review(in.ctx, in.args[0])
	if err != nil {
		return err
	}
	place, paths := in.Host.Child(reviewed.Child.ID), in.pathsIn(reviewed.Child)
	files := []review.File{}
	switch {
	case !session.HasWork(reviewed):
	case in.on("json"):
		files, err = place.ChangedFiles(in.ctx, reviewed.Plan, reviewed.Work, paths)
	default:
		err = place.ShowDiff(in.ctx, reviewed.Plan, reviewed.Work, os.Environ(), in.on("stat"), paths)
	}
	if err != nil {
		return err
	}
	hint(session.DiffNotes(reviewed)...)
	return show(in, append([]review.File{}, files...), "")
}

// pathsIn takes the paths as git would, from the working folder, if that is in the person's checkout or the child's.
func (in *invocation) pathsIn(child wire.Child) (paths []string) {
	here, _ := filepath.EvalSymlinks(in.Dir)
	for _, path := range in.command {
		whole := path
		if !filepath.IsAbs(path) {
			whole = filepath.Join(here, path)
		}
		for _, top := range []string{child.Worktree, child.Repository} {
			if within, err := filepath.Rel(top, whole); err == nil && filepath.IsLocal(within) && path != "" && path[0] != ':' {
				path = within
				break
			}
		}
		paths = append(paths, path)
	}
	return paths
}

func compare(in *invocation) error {
	attempts, err := in.Attempts(in.ctx, in.args, in.command)
	if err != nil {
		return err
	}
	latest, rows := []wire.Task{}, [][]string{present.AttemptHeadings()}
	for _, a := range attempts {
		if rows = append(rows, a.Cells(time.Now())); a.Task != nil {
			latest = append(latest, *a.Task)
		}
	}
	if in.on("json") {
		return printJSON(latest)
	}
	return showTable(in, rows, func(row []string) []string { return row })
}

func acceptVerb() verb {
	return verb{
		usage: "CHILD [TEXT]", least: 1, most: 2, first: liveChild,
		summary:  "Say done for a child, with TEXT or its last response as the result",
		details:  "The task is checked as after any done. With --no-check it also cuts short a check that is running.",
		examples: []string{"shepherd accept cart", `shepherd accept cart "Good enough" --no-check`},
		flags:    []cli.Flag{switchFlag("no-check", "complete it without its check")},
		run: func(in *invocation) error {
			result, err := in.textArg(1)
			if err != nil {
				return err
			}
			t, err := call(in, wire.Accept, wire.AcceptRequest{Child: in.args[0], Result: result, NoCheck: in.on("no-check")})
			if err != nil {
				return err
			}
			if t.Phase != "" {
				hint(fmt.Sprintf("%s's task is %s; wait for it with: shepherd wait %s", t.Child, t.Phase, t.Child))
			}
			return show(in, t, "")
		},
	}
}
