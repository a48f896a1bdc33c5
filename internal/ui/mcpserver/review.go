package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

func (s *server) addReviewTools() {
	add(s, mcp.Tool{Name: "diff", Annotations: readOnly(), Description: "See what children that were started with worktree have changed, committed or not. " +
		"For one child: whether its check passed, its folder, its conflicts and the patch. For several: a row each, to compare attempts."}, s.diff)
	add(s, mcp.Tool{Name: "accept", Description: "Say done for a child that has finished its work without calling done. The task is still checked."}, s.accept)
	add(s, mcp.Tool{Name: "land", Description: "Put the work in children's worktrees on its target branch: rebased, committed, checked and fast-forwarded, one at a time. " +
		"A child's last task must have completed; read its diff first. A conflict or a failed check goes back to an agent to mend, and fails a command's landing. " +
		"Success closes the child and removes its worktree. Nothing is pushed. Returns the landings' task ids at once; call wait for them."}, s.land)
}

type diffArguments struct {
	Children []string `json:"children" jsonschema:"Children's names or ids."`
	Paths    []string `json:"paths,omitempty" jsonschema:"Only these, from the top of the repository."`
	Stat     bool     `json:"stat,omitempty" jsonschema:"Only the files, and how much each has changed."`
	Offset   int      `json:"offset,omitempty" jsonschema:"Where to go on, if the last answer was cut short."`
}

func (s *server) diff(ctx context.Context, a diffArguments) (string, error) {
	attempts, err := s.Attempts(ctx, a.Children, a.Paths)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintln(&text, strings.Join(present.AttemptHeadings(), " | "))
	for _, attempt := range attempts {
		fmt.Fprintln(&text, strings.Join(attempt.Cells(time.Now()), " | "))
	}
	if len(attempts) == 1 && session.HasWork(attempts[0].Reviewed) {
		one := attempts[0]
		fmt.Fprintln(&text, strings.TrimSpace("Its folder: "+one.Child.Dir+"\n"+present.Conflicts(one.Child)))
		if err := s.Host.Child(one.Child.ID).WriteDiff(ctx, one.Plan, one.Work, &text, a.Stat, a.Paths); err != nil {
			return "", err
		}
	}
	part, _, err := pageAt(strings.ToValidUTF8(text.String(), "\uFFFD"), a.Offset, pageSize, "diff")
	return part, err
}

type acceptArguments struct {
	Child string `json:"child" jsonschema:"The child's name or id."`
	Text  string `json:"text,omitempty" jsonschema:"The result. Default: its last response."`
}

func (s *server) accept(ctx context.Context, a acceptArguments) (string, error) {
	t, err := client.Call(ctx, s.Client, wire.Accept, wire.AcceptRequest{Child: a.Child, Result: a.Text})
	return newTask(t), err
}

type landArguments struct {
	Children   []string `json:"children" jsonschema:"Children's names or ids, in the order in which to land them."`
	Into       string   `json:"into,omitempty" jsonschema:"The target branch. Default: the one that each started from."`
	Squash     bool     `json:"squash,omitempty" jsonschema:"Make one commit of all of a child's work."`
	Message    string   `json:"message,omitempty" jsonschema:"The commit's message. Default: from the child's tasks."`
	Check      string   `json:"check,omitempty" jsonschema:"A shell line that must pass too, beside the project's check."`
	Keep       bool     `json:"keep,omitempty" jsonschema:"Keep the child and its worktree afterwards."`
	RebaseOnly bool     `json:"rebase_only,omitempty" jsonschema:"Bring the target's new commits into the worktree, and land nothing."`
}

func (s *server) land(ctx context.Context, a landArguments) (string, error) {
	now, err := s.current()
	if err != nil {
		return "", err
	}
	landings, err := now.Land(ctx, a.Children, session.Landing{LandSpec: tasks.LandSpec{
		Into: a.Into, Squash: a.Squash, Message: a.Message, Check: a.Check, Keep: a.Keep, RebaseOnly: a.RebaseOnly,
	}})
	lines := []string{}
	for _, t := range landings {
		lines = append(lines, newTask(t))
	}
	return shorten(strings.Join(lines, "\n"), pageSize), err
}
