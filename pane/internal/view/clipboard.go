package view

import (
	"bytes"
	"context"
	"encoding/base64"
	"os/exec"

	"shepherd/pane/internal/protocol"
)

// copyInTmux reports whether the output was a copy, and tmux has taken it.
// By default tmux ignores OSC 52, so programs that find themselves in it load
// a buffer instead. A child does not know that it is in tmux.
func copyInTmux(in protocol.Viewer, output []byte) bool {
	command, is := bytes.CutPrefix(output, []byte(protocol.CopyPrefix))
	if !is || in.Tmux == "" {
		return false
	}
	_, encoded, _ := bytes.Cut(bytes.TrimSuffix(command, []byte("\a")), []byte(";"))
	text, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	if err != nil || len(text) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), tmuxLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, in.Tmux, "-S", in.Socket,
		"if-shell", "-F", "#{==:#{set-clipboard},off}", "load-buffer -", "load-buffer -w -")
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(text), tmuxLimit
	return cmd.Run() == nil
}
