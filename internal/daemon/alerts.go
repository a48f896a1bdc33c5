package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"shepherd/internal/text/plain"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

const (
	// maxAlerts is how many alerts may wait; past that they stay in the inbox alone.
	maxAlerts = 1000
	// maxNotifiers is how many notify commands run at once, each for notifyLimit at most.
	maxNotifiers = 8
	notifyLimit  = 30 * time.Second
)

// alert is a message to be brought to a person's attention outside the inbox.
type alert struct {
	message wire.Message
	tasks   []alertTask
	command string
	surroundings
}

// alertTask is a task that an alert tells of. Like the notice, it holds no result.
type alertTask struct {
	ID       string      `json:"id"`
	Child    string      `json:"child"`
	State    tasks.State `json:"state"`
	Code     string      `json:"code,omitempty"`
	ExitCode *int        `json:"exitCode,omitempty"`
}

func tasksOf(registry *tasks.Registry, m *mailbox.Message) (about []alertTask) {
	ids := m.Outcomes
	if ids == nil {
		ids = []string{m.Task}
	}
	for _, id := range ids {
		if t := registry.Task(id); t != nil {
			about = append(about, alertTask{t.ID, registry.NameOf(t.Child), t.State, t.Code, t.ExitCode})
		}
	}
	return about
}

// surroundings are a caller's environment and folder. The zero value means the daemon's own.
type surroundings struct {
	env []string
	dir string
}

type alertQueue chan alert

func (q alertQueue) offer(a alert) {
	select {
	case q <- a:
	default:
	}
}

// raiseAlerts returns a function that gives the notify commands a last moment, and then kills them.
func (p *publisher) raiseAlerts() (stop func()) {
	p.notifications = make(alertQueue, maxAlerts)
	ctx, kill := context.WithCancel(context.Background())
	var notifiers jobs
	for range maxNotifiers {
		notifiers.Go(func() {
			for a := range p.notifications {
				if err := a.notify(ctx); err != nil && ctx.Err() == nil {
					log.Printf("notify: %v", err)
				}
			}
		})
	}
	return func() {
		close(p.notifications)
		notifiers.Wait(context.Background(), time.Second)
		kill()
		notifiers.Wait(context.Background(), time.Second)
	}
}

func (a alert) headline() string {
	if a.message.Kind == mailbox.Question {
		return "shepherd: " + a.message.From + " asks: " + plain.Line(preview(a.message.Text))
	}
	return "shepherd: " + plain.Line(a.message.Text)
}

func (a alert) notify(ctx context.Context) error {
	input, err := json.Marshal(struct {
		wire.Message
		Tasks []alertTask `json:"tasks,omitempty"`
	}{a.message, a.tasks})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, notifyLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", a.command)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(append(plain.JSON(input), '\n')), time.Second
	cmd.Env, cmd.Stderr = a.env, log.Writer()
	if _, err := os.Stat(a.dir); err == nil {
		cmd.Dir = a.dir
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
