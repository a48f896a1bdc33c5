package folder

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"

	"shepherd/pane/internal/protocol"
)

// The files of a child whose holder is on another machine. Its others are copies.
const (
	remoteFile = "remote"
	// WholeFile is there once the child is over, and all its files are copied.
	WholeFile = "whole"
)

// Remote is pane.Remote.
type Remote struct {
	Host, Socket, Greeting string
	LogLimit               int64
}

// MarkRemote makes the folder that of such a child.
func (f Dir) MarkRemote(r Remote) error {
	if err := writeJSON(f.Path(remoteFile), r); err != nil {
		return err
	}
	holder, err := os.OpenFile(f.Path(HolderFile), os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return holder.Close()
}

// IsRemote reports whether the folder's contents are another machine's word.
func (f Dir) IsRemote() bool { return f.has(remoteFile) }

// Away returns the way to a holder that is on another machine, and may still have news.
func (f Dir) Away() (r Remote, away bool) {
	r, err := readJSON[Remote](f.Path(remoteFile))
	return r, err == nil && !f.has(WholeFile)
}

func (f Dir) has(name string) bool {
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// Disguise keeps a viewer's paths here, as they name a program to run. The other machine gets a token for them.
func (f Dir) Disguise(v protocol.Viewer) protocol.Viewer {
	if v.Tmux == "" {
		return v
	}
	data, _ := json.Marshal(v) // strings and booleans cannot fail
	_ = writeJSON(f.viewerPath(fmt.Sprint(crc32.ChecksumIEEE(data))), v)
	return protocol.Viewer{Pane: fmt.Sprint(crc32.ChecksumIEEE(data)), Dedicated: v.Dedicated}
}

// Recognize undoes Disguise.
func (f Dir) Recognize(v protocol.Viewer) protocol.Viewer {
	if known, err := readJSON[protocol.Viewer](f.viewerPath(v.Pane)); err == nil {
		return known
	}
	return protocol.Viewer{Away: v.Away}
}

func (f Dir) viewerPath(token string) string { return f.Path(fmt.Sprintf("viewer-%x", token)) }
