package landing

import (
	"cmp"
	"slices"
	"strings"

	"shepherd/internal/git/worktree"
)

type commit struct {
	id, tree string
	parents  []string
	author   author
	message  string
	altered  bool // id is a stand-in, which must not land
}

func (c commit) isMerge() bool { return len(c.parents) > 1 }

// author is zero for the person.
type author struct {
	Name  string `json:"name"`
	Email string `json:"email"`
	Date  string `json:"date"`
}

func (a author) env() []string {
	if a == (author{}) {
		return nil
	}
	return []string{"GIT_AUTHOR_NAME=" + a.Name, "GIT_AUTHOR_EMAIL=" + a.Email, "GIT_AUTHOR_DATE=@" + a.Date}
}

// folded is what is remembered of commits whose changes are now uncommitted,
// and of the conflict among those changes.
type folded struct {
	Author    author         `json:"author,omitzero"`
	CoAuthors []string       `json:"coAuthors,omitempty"`
	Messages  []string       `json:"messages,omitempty"`
	Dividers  map[string]int `json:"dividers,omitempty"` // see dividersIn
	SetAside  []string       `json:"setAside,omitempty"`
	// Unreported is a conflict that nobody has heard of yet. Without markers it would pass for mended.
	Unreported *Result `json:"unreported,omitempty"`
}

func (f *folded) add(c commit) {
	f.Messages = appendNew(f.Messages, strings.TrimSpace(c.message))
	if f.Author = cmp.Or(f.Author, c.author); c.author.Email != "" && c.author.Email != f.Author.Email {
		f.CoAuthors = appendNew(f.CoAuthors, "Co-authored-by: "+c.author.Name+" <"+c.author.Email+">")
	}
}

func appendNew(texts []string, text string) []string {
	if text == "" || slices.Contains(texts, text) {
		return texts
	}
	return append(slices.Clip(texts), text)
}

func (f folded) message(otherwise string) string {
	paragraphs := appendNew(f.Messages, strings.Join(f.CoAuthors, "\n"))
	return cmp.Or(strings.Join(paragraphs, "\n\n"), otherwise, "Commit uncommitted work") + "\n"
}

// log lists commits with parents first.
func (l *landing) log(revisions ...string) (commits []commit) {
	args := []string{"rev-list", "--reverse", "--topo-order", "--no-commit-header", "--date=raw", "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B%x00"}
	for f := range slices.Chunk(strings.Split(l.git(slices.Concat(args, revisions, []string{"--"})...), "\x00"), 7) {
		if len(f) == 7 {
			commits = append(commits, commit{
				id: strings.TrimSpace(f[0]), tree: f[1], parents: strings.Fields(f[2]), author: author{f[3], f[4], f[5]}, message: f[6],
			})
		}
	}
	return commits
}

func (l *landing) signs() bool {
	value, _ := l.ask("config", "--type=bool", "commit.gpgSign")
	return value == "true\n"
}

// recommit gives a commit another tree and parent. As in git's own rebase, the
// commit hooks do not run again.
func (l *landing) recommit(c commit, tree, parent string, sign bool) commit {
	if !sign && !c.altered && tree == c.tree && slices.Equal(c.parents, []string{parent}) {
		return c
	}
	args := []string{"commit-tree", "-p", parent, tree}
	if sign {
		args = append(args, "-S")
	}
	id, err := l.try(call{env: c.author.env(), input: c.message, acting: sign}, args...)
	if err != nil {
		l.failToCommit(err)
	}
	return commit{id: chomp(id), tree: tree}
}

func (l *landing) failToCommit(err error) {
	if _, unknown := l.try(call{}, "var", "GIT_COMMITTER_IDENT"); unknown != nil {
		l.fail("git does not know who is committing; set user.name and user.email, and land again")
	}
	l.fail("a commit hook or the signing refused the commit (%w); fix what the landing's output says, and land again", err)
}

// commitRest commits what the plan's tip lacks, as the person would. It returns
// the last commit, and the worktree after that.
func (l *landing) commitRest(p *plan, before worktree.State) (commit, worktree.State) {
	who, message := p.folded.Author, p.folded.message(l.Message)
	if l.Squash && l.Message != "" {
		who, message = author{}, l.Message
	}
	for attempt := 1; p.tree != p.tip.tree && l.err == nil; attempt++ {
		_, err := l.try(call{env: who.env(), input: message, acting: true}, "-c", "maintenance.auto=false", "commit", "--quiet", "--file=-")
		state := l.snapshot()
		if made := l.log("--max-count=1", state.Head); err == nil && len(made) == 1 {
			return l.amendWithRewrites(p, made[0], state)
		}
		// Many hooks mend the files and refuse, to be run again.
		if !l.takeRewrites(p, p.tree, state.Tree) || attempt > 1 {
			l.failToCommit(err)
		}
		l.git("read-tree", "--reset", p.tree)
	}
	l.rest(p.tip.id)
	return p.tip, worktree.State{Branch: before.Branch, Head: p.tip.id, Tree: p.tip.tree, Base: before.Base}
}

// amendWithRewrites adds to a commit what its hooks rewrote and did not stage,
// and takes out any provided file that they did stage.
func (l *landing) amendWithRewrites(p *plan, made commit, state worktree.State) (commit, worktree.State) {
	if !slices.Equal(made.parents, []string{p.tip.id}) {
		l.rest(p.tip.id) // someone else has committed too, which ends this round
		return p.tip, state
	}
	staged := made.tree
	if staged != p.tree {
		_, s := l.withoutProvided([]commit{made}, start{State: state, work: made.id})
		staged = l.git("rev-parse", s.Head+"^{tree}")
	}
	if l.takeRewrites(p, staged, state.Tree); p.tree != made.tree {
		made = l.recommit(made, p.tree, p.tip.id, l.signs())
		l.git("read-tree", "--reset", p.tree)
		l.git("update-ref", "-m", reflogMessage, "HEAD", made.id)
		state = l.snapshot()
	}
	l.rest(made.id)
	return made, state
}

// takeRewrites adds to the plan what hooks have staged, and what has changed on
// disk among the files of the commit. Other changes are somebody's edits.
func (l *landing) takeRewrites(p *plan, staged, onDisk string) bool {
	tree := staged
	if onDisk != staged {
		rewritten, _ := partition(l.diff(staged, onDisk), pathsOf(l.diff(p.tip.tree, staged)))
		tree = l.edit(staged, rewritten)
	}
	if tree == p.tree || l.err != nil {
		return false
	}
	// Undoing the trial takes these back, and an edit may be among them.
	l.keepTree(tree, p.tip.id)
	trial := l.record.Trial
	if away := l.edit(trial.Away, l.diff(p.tree, tree)); l.err == nil {
		trial.Away, p.tree = away, tree
	}
	return true
}
