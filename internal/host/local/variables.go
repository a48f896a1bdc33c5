package local

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
)

const (
	// Every launch stores a fingerprint, so it is bounded. A hash of three characters misses one change in 262,144.
	fingerprintLimit = 2 << 10
	saltLength       = 8
	hashLength       = 3
	cutShort         = "…"

	namesShown = 5
)

// These say which shell, terminal or login a command came from, or how it looks. They differ all the time, and change no result.
var (
	passingVariables = strings.Fields(`_ PWD OLDPWD SHLVL TERM COLORTERM COLORFGBG LS_COLORS LSCOLORS PS1 PS2 PROMPT PROMPT_COMMAND MAIL MOTD_SHOWN
		GPG_TTY WINDOWID WINDOWPATH DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS SESSION_MANAGER SECURITYSESSIONID VTE_VERSION
		INVOCATION_ID JOURNAL_STREAM MANAGERPID SYSTEMD_EXEC_PID XDG_SEAT XDG_VTNR XDG_ACTIVATION_TOKEN DESKTOP_STARTUP_ID PAGER GIT_PAGER MANPAGER`)
	passingPrefixes = strings.Fields(`SHEPHERD_ SSH_ TERM_ TMUX ZELLIJ XDG_SESSION_ XPC_ __CF LC_TERMINAL ITERM_ KITTY_ WEZTERM_ GHOSTTY_ ALACRITTY_
		WARP_ KONSOLE_ GNOME_TERMINAL_ WT_ VSCODE_ DIRENV_ STARSHIP_ ATUIN_ BASH_FUNC_ _P9K P9K_ __MISE_`)
)

// A fingerprint is "SALT NAME=HASH NAME=HASH", in the order of the names.
func fingerprint(env launch.Words) string {
	text := rand.Text()[:saltLength]
	hashes := hashesOf(env, text)
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		if len(text)+len(name) > fingerprintLimit {
			return text + " " + cutShort
		}
		text += " " + name + "=" + hashes[name]
	}
	return text
}

func hashesOf(env launch.Words, salt string) map[string]string {
	hashes := map[string]string{}
	for _, entry := range harness.Disown(env) {
		if name, _, _ := strings.Cut(entry, "="); isCompared(name) {
			sum := sha256.Sum256([]byte(salt + entry))
			hashes[name] = base64.RawURLEncoding.EncodeToString(sum[:])[:hashLength]
		}
	}
	return hashes
}

func isCompared(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' }) && !slices.Contains(passingVariables, name) &&
		!slices.ContainsFunc(passingPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// changedVariables says how env differs from a fingerprint, but for the names that were given on purpose. It is empty if nothing does.
func changedVariables(fingerprint string, env launch.Words, given []string) string {
	fields := strings.Fields(fingerprint)
	if len(fields) == 0 {
		return "" // an older release launched it
	}
	now := hashesOf(env, fields[0])
	var missing, different []string
	for _, field := range fields[1:] {
		name, then, _ := strings.Cut(field, "=")
		switch hash, isSet := now[name]; {
		case field == cutShort:
			clear(now) // the rest may have been there
		case !isSet:
			missing = append(missing, name)
		case hash != then:
			different = append(different, name)
		}
		delete(now, name)
	}
	var parts []string
	add := func(how string, names []string) {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(given, name) })
		if len(names) > namesShown {
			parts = append(parts, fmt.Sprintf("%s and %d more %s", strings.Join(names[:namesShown], ", "), len(names)-namesShown, how))
		} else if len(names) > 0 {
			parts = append(parts, strings.Join(names, ", ")+" "+how)
		}
	}
	add("missing", missing)
	add("changed", different)
	add("new", slices.Sorted(maps.Keys(now)))
	return strings.Join(parts, "; ")
}
