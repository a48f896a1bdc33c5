package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
)

// reachPause is between two tries of a link that is down. They are answered on this machine.
const reachPause = 250 * time.Millisecond

type unreachable string

func (u unreachable) Error() string { return string(u) }
func (unreachable) Unwrap() error   { return protocol.ErrUnreachable }

// connectRemote follows the rules of pane.Remote.
func connectRemote(ctx context.Context, r folder.Remote) (*net.UnixConn, error) {
	noDaemon := unreachable(r.Host + " is unreachable, as no daemon runs to reach it")
	conn, err := socket.Dial(r.Socket)
	if err != nil {
		return nil, noDaemon
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = fmt.Fprintln(conn, r.Greeting)
	// Nothing follows the line before it is asked for, so no more is read.
	switch line, err := bufio.NewReader(conn).ReadString('\n'); {
	case line == "\n":
		return conn, nil
	case conn.Close() != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, noDaemon
	case line == "lost\n":
		return nil, protocol.ErrLost
	default:
		return nil, unreachable(strings.TrimSpace(line))
	}
}

// Outwait tries again for as long as the child's machine is unreachable.
func Outwait(ctx context.Context, try func() error) error {
	for {
		if err := try(); !errors.Is(err, protocol.ErrUnreachable) {
			return err
		}
		select {
		case <-time.After(reachPause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
