package local

import (
	"context"
	"net"
	"strconv"
	"time"

	"shepherd/internal/sys/backoff"
)

const firstKnock, slowestKnock = 10 * time.Millisecond, 250 * time.Millisecond

// takesConnections asks both loopback addresses, as a server that listens on "localhost" has either.
func takesConnections(ctx context.Context, port int) bool {
	for _, loopback := range []string{"127.0.0.1", "::1"} {
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
		if err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}

func (child) AwaitPort(ctx context.Context, port int) error {
	for knocks := 1; !takesConnections(ctx, port); knocks++ {
		select {
		case <-time.After(min(backoff.Pause(firstKnock, knocks), slowestKnock)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
