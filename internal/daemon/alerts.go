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
	command string
	surroundings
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
	input, err := json.Marshal(a.message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, notifyLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", a.command)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(append(input, '\n')), time.Second
	cmd.Env, cmd.Stderr = a.env, log.Writer()
	if _, err := os.Stat(a.dir); err == nil {
		cmd.Dir = a.dir
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
