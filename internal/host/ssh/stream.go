package ssh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// stream is the standard input and output of a running ssh.
type stream struct {
	dest    string
	in, out *os.File
	reader  *bufio.Reader
	said    tail
	kill    context.CancelFunc
	// exit is set when ended is closed.
	ended chan struct{}
	exit  error
}

// start runs a command there. Only Close ends it.
func (w Way) start(remote string, options ...string) (*stream, error) {
	ctx, kill := context.WithCancel(context.Background())
	s := &stream{dest: w.Dest, kill: kill, ended: make(chan struct{})}
	cmd, err := w.unattended(ctx, remote, options...)
	if err != nil {
		kill()
		return nil, err
	}
	// The pipes of package exec would close when ssh ends, and lose what is still in them.
	stdin, in, inErr := os.Pipe()
	out, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	s.in, s.out, s.reader = in, out, bufio.NewReader(out)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &s.said
	if err = errors.Join(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		close(s.ended)
		_ = s.Close()
		return nil, fmt.Errorf("cannot run ssh: %w", err)
	}
	go func() {
		if err := cmd.Wait(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
			s.exit = err
		}
		close(s.ended)
	}()
	return s, nil
}

func (s *stream) Write(p []byte) (int, error) { return s.in.Write(p) }

// Read gives io.EOF when the relay has ended well, and otherwise says why the link ended.
func (s *stream) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	if errors.Is(err, io.EOF) {
		if exit := s.wait(); exit != nil {
			err = fmt.Errorf("the link to %s ended: %s", s.dest, s.said.reason(exit))
		}
	}
	return n, err
}

// wait gives an ssh whose output has ended a moment to say why.
func (s *stream) wait() error {
	defer time.AfterFunc(3*time.Second, s.kill).Stop()
	<-s.ended
	return s.exit
}

// Close ends ssh, and any Read or Write.
func (s *stream) Close() error {
	_, _ = s.in.Close(), s.out.Close()
	s.kill()
	<-s.ended
	return nil
}
