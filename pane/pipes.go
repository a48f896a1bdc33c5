package pane

import (
	"context"
	"errors"
	"io"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
)

// Output copies all of a child's output, whatever the log's limit, for the caller that
// holds its Spec.Waiter. The child waits for the writers. From a terminal all goes to stdout.
func Output(ctx context.Context, dir string, stdout, stderr io.Writer) error {
	c, err := client.Dial(ctx, folder.Dir(dir), protocol.Request{Op: protocol.OpOutput})
	if err == nil {
		defer c.Close()
		c.Limit = client.Unlimited
	}
	for err == nil {
		var kind frame.Kind
		var output []byte
		switch kind, output, err = c.Next(); kind {
		case protocol.KindAnswer:
			return nil
		case protocol.KindData:
			_, err = stdout.Write(output)
		case protocol.KindStderr:
			_, err = stderr.Write(output)
		}
	}
	if errors.Is(err, ErrEnded) {
		return errors.New("the child's holder was ended before it had passed on all the output")
	}
	return err
}

// Feed copies input to a child with Spec.Fed, as fast as that reads it, until it ends or the child
// wants no more. The child sees the end only then, or when ctx ends: not after a read that failed.
func Feed(ctx context.Context, dir string, input io.Reader) error {
	c, err := client.Dial(ctx, folder.Dir(dir), protocol.Request{Op: protocol.OpFeed})
	if client.IsOver(err) {
		return nil
	} else if err != nil {
		return err
	}
	buffer, frames := make([]byte, 64<<10), []byte(nil)
	for ended := false; !ended; {
		n, err := input.Read(buffer)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		if frames = frame.AppendStream(frames[:0], protocol.KindInput, buffer[:n]); ended {
			frames = frame.Append(frames, protocol.KindInput, nil)
		}
		if _, unwanted := c.Write(frames); unwanted != nil {
			break
		}
	}
	// A link would not keep what is still on its way for long.
	c.Limit = client.Unlimited
	_, _, _ = c.Next()
	_ = c.Close()
	return nil
}
