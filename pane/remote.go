package pane

import (
	"context"
	"io"
	"os"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
)

// Remote is the way to a holder on another machine. A client dials Socket and sends Greeting as a line. It
// gets an empty line if the connection now leads to Relay there, "lost" if it never will, or else why it does not.
//
// Views, Changes and followers of the log outwait a cut. They and Picture pass on only what a holder of this
// machine could have sent. Read and AwaitOutput need a Fetch first.
type Remote struct {
	Host, Socket, Greeting string
	// LogLimit bounds the copies that are kept here.
	LogLimit int64
}

// Mark makes dir the folder of that child on this machine.
func (r Remote) Mark(dir string) error { return folder.Dir(dir).MarkRemote(folder.Remote(r)) }

// Relay serves one connection from a Remote client, for the child in dir.
func Relay(dir string, conn io.ReadWriter) { client.Relay(folder.Dir(dir), conn) }

// Fetch copies all that is left of a Remote child that is over. From then on it is read without a link.
func Fetch(ctx context.Context, dir string) error {
	f := folder.Dir(dir)
	if err := client.Fetch(ctx, f, append(client.OutputFiles(), folder.HistoryFile, folder.ScreenFile, folder.ExitFile)...); err != nil {
		return err
	}
	return os.WriteFile(f.Path(folder.WholeFile), nil, 0o600)
}

// Fetched reports whether Fetch has succeeded.
func Fetched(dir string) bool {
	_, err := os.Stat(folder.Dir(dir).Path(folder.WholeFile))
	return err == nil
}
