package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
)

// checkPipes also gives Stdin its full path. It opens nothing, as that may block or use up the input.
func (s Session) checkPipes(request *launch.Request) error {
	switch {
	case request.Role != nil && request.NoTTY:
		return errors.New("--no-tty is for a command, and an agent needs its terminal; leave it out")
	case request.Role != nil && request.Stdin != "":
		return errors.New("--stdin is for a command; to give an agent its task from standard input, pass - as the TEXT")
	case request.Stdin == "/dev/stdin": // which cannot be opened again if it is a socket
		request.Stdin = launch.CallersInput
	}
	if request.Stdin == "" || request.Stdin == launch.CallersInput {
		return nil
	}
	given := request.Stdin
	if !filepath.IsAbs(given) && s.Dir != "" {
		request.Stdin = s.Dir + string(filepath.Separator) + given // cleaning would misread a link before ".."
	}
	switch info, err := os.Stat(request.Stdin); {
	case errors.Is(err, fs.ErrNotExist) && request.Follows:
		return fmt.Errorf("no file %q for --stdin, which reads it now; for one that is yet to be made, use: -- sh -c 'COMMAND < FILE'", given)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("no file %q for --stdin", given)
	case err != nil:
		return fmt.Errorf("cannot read the input: %w", err)
	case info.IsDir():
		return fmt.Errorf("--stdin takes a file, and %q is a folder", given)
	}
	return nil
}

// LaunchWithFile is Launch for a surface that has no input of its own to give, and must not block on one.
func (s Session) LaunchWithFile(ctx context.Context, planned wire.LaunchRequest) (launched wire.Launched, err error) {
	path := planned.Plan.Stdin
	if path == "" {
		return s.Launch(ctx, planned)
	}
	if info, err := os.Stat(path); path == launch.CallersInput || err != nil || !info.Mode().IsRegular() {
		return launched, wire.Misuse("stdin must name an ordinary file, and %q is none; write the input to one", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return launched, wire.Misuse("cannot read the input: %v", err)
	}
	defer file.Close()
	var done func(launched bool)
	if planned.Plan.Input, done, err = s.Host.KeepInput(ctx, file); err != nil {
		return launched, fmt.Errorf("cannot keep the input: %w", err)
	}
	launched, err = s.Launch(ctx, planned)
	done(err == nil)
	return launched, err
}
