package verbs

import (
	"bufio"
	"context"
	"os"
	"slices"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/config/home"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
)

// feed prints an agent's mail until its standard input closes.
func feed(args []string) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	ctx, agentGone := context.WithCancel(context.Background())
	defer agentGone()
	// What the agent took is recorded, even as it leaves.
	recording, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	confirms, taken := slices.Contains(args, harness.ConfirmFlag), make(chan struct{}, 1)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if confirms {
				taken <- struct{}{}
			}
		}
		close(taken)
		agentGone()
		time.AfterFunc(hookLimit, giveUp)
	}()
	c := client.Client{Home: h, Passive: true}
	if confirms && len(args) > 1 {
		_, _ = client.Call(recording, c, wire.Ack, wire.Refs{Refs: args[1:]}) // or else it comes again
	}
	for err == nil {
		err = client.Use(ctx, c, wire.Feed, wire.None{}, func(mail []wire.Handover) error {
			for _, m := range mail {
				if err := printJSON(m); err != nil {
					return err
				}
				if confirms {
					if _, ok := <-taken; !ok {
						return os.ErrClosed
					}
				}
				if _, err := client.Call(recording, c, wire.Ack, wire.Refs{Refs: []string{m.ID}}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
