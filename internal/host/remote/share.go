package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/internal/sys/socket"
	"shepherd/internal/text/plain"
	"shepherd/pane"
)

// The daemon shares its links on a socket, by the rules of pane.Remote. The greeting DEST gives
// a stream to that host's relay, and DEST CHILD [STEP] one to a holder there.
const lostAnswer = "lost"

func (f *Fleet) share() {
	f.sharing.Do(func() {
		listener, err := socket.Listen(f.home.Links())
		if err != nil {
			log.Print(err)
			return
		}
		context.AfterFunc(f.stopping, func() { _ = listener.Close() })
		go f.acceptCommands(listener)
	})
}

func (f *Fleet) acceptCommands(listener *socket.Listener) {
	for {
		switch conn, _, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(firstPause)
		default:
			go f.passOn(conn)
		}
	}
}

func (f *Fleet) passOn(command net.Conn) {
	defer command.Close()
	greeting, err := readLine(command)
	if err != nil {
		return
	}
	dest, holder, _ := strings.Cut(greeting, " ")
	var stream *link.Stream
	conn, err := f.connection(dest).open(f.stopping)
	if id, step, _ := strings.Cut(holder, " "); err == nil && id != "" {
		stream, err = link.Begin(f.stopping, conn, link.Holder, id, link.AtStep[link.None]{Step: launch.StepKind(step)})
	} else if err == nil {
		stream = link.NewStream(f.stopping, conn)
	}
	switch {
	case errors.Is(err, pane.ErrLost):
		_, _ = fmt.Fprintln(command, lostAnswer)
	case err != nil:
		_, _ = fmt.Fprintln(command, plain.Line(f.at(dest).explain(err).Error()))
	default:
		_, _ = io.WriteString(command, "\n")
		link.Join(command, stream)
	}
}

// readLine reads no further, as neither end says more before it has been answered.
func readLine(conn net.Conn) (string, error) {
	line, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

// cutOff is why a link is down, in the daemon's words.
type cutOff string

func (c cutOff) Error() string { return string(c) }
func (cutOff) Unwrap() error   { return pane.ErrUnreachable }

func (f *Fleet) dialThroughDaemon(ctx context.Context, dest string) (net.Conn, error) {
	noDaemon := cutOff(dest + " is unreachable, as no daemon runs to reach it")
	conn, err := socket.Dial(f.home.Links())
	if socket.Absent(err) && client.Revive(f.home) == nil {
		conn, err = socket.Dial(f.home.Links())
	}
	if err != nil {
		return nil, noDaemon
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = fmt.Fprintln(conn, dest)
	answer, err := readLine(conn)
	if err == nil && answer == "" {
		return conn, nil
	}
	switch _ = conn.Close(); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, noDaemon
	case answer == lostAnswer:
		return nil, forgotten(dest)
	default:
		return nil, cutOff(answer)
	}
}

// forgotten makes the children of a host lost.
type forgotten string

func (f forgotten) Error() string { return string(f) + " was forgotten" }
func (forgotten) Unwrap() error   { return pane.ErrLost }
