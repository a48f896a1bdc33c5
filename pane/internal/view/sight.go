package view

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"shepherd/pane/internal/protocol"
)

const tmuxLimit = 2 * time.Second

// thisViewer says where this process shows its view. A zellij tab counts as hidden until it gets a key or the focus.
func thisViewer() protocol.Viewer {
	socket, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	if tmux, err := exec.LookPath("tmux"); err == nil && socket != "" {
		return protocol.Viewer{Tmux: tmux, Socket: socket, Pane: os.Getenv("TMUX_PANE")}
	}
	return protocol.Viewer{Away: os.Getenv("ZELLIJ") != "" || socket != ""}
}

// InSight reports whether a person can see a viewer's terminal.
func InSight(v protocol.Viewer) bool {
	if v.Tmux == "" {
		return !v.Away
	}
	known, _ := servers.LoadOrStore(v.Socket, &server{})
	return slices.Contains(known.(*server).shownPanes(v), v.Pane)
}

var servers sync.Map

type server struct {
	sync.Mutex
	askedAt time.Time
	shown   []string
}

// shownPanes are those in a window that a client shows, and not behind a zoomed one.
func (s *server) shownPanes(v protocol.Viewer) []string {
	began := time.Now()
	s.Lock()
	defer s.Unlock()
	// One answer does for all who were waiting to ask.
	if s.askedAt.Before(began) {
		s.askedAt = time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), tmuxLimit)
		defer cancel()
		cmd := exec.CommandContext(ctx, v.Tmux, "-S", v.Socket, "list-panes", "-a", "-F",
			"#{?#{&&:#{window_active_clients},#{||:#{pane_active},#{!=:#{window_zoomed_flag},1}}},#{pane_id},}")
		cmd.WaitDelay = tmuxLimit
		out, _ := cmd.Output()
		s.shown = strings.Fields(string(out))
	}
	return s.shown
}
