package profile

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/charmbracelet/colorprofile"
)

// These abilities have no query that is safe to send to every terminal.

func inTmux() bool { return os.Getenv("TMUX") != "" || strings.HasPrefix(os.Getenv("TERM"), "tmux") }

func hasExtendedKeys() bool {
	if os.Getenv("TMUX") == "" {
		return os.Getenv("XTERM_VERSION") != "" || os.Getenv("TERM_PROGRAM") == "WezTerm" || os.Getenv("TERM_PROGRAM") == "iTerm.app"
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience())
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", "show-options", "-sv", "extended-keys")
	cmd.WaitDelay = Patience()
	option, _ := cmd.Output()
	return string(option) == "on\n" || string(option) == "always\n"
}

// ShowsTrueColor reports whether this process's terminal may be sent any colour. A multiplexer reduces them itself.
func ShowsTrueColor() bool {
	if inTmux() || os.Getenv("ZELLIJ") != "" {
		return true
	}
	return colorprofile.Env([]string{"TERM=" + cmp.Or(os.Getenv("TERM"), "xterm"), "COLORTERM=" + os.Getenv("COLORTERM"), "WT_SESSION=" + os.Getenv("WT_SESSION")}) == colorprofile.TrueColor
}
