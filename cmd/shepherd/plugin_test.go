package main

import (
	"path/filepath"
	"testing"

	"shepherd/internal/testing/rig"
)

// startPlugin runs a copy of the plugin as TPM would, after the lines of conf, and attaches a client.
func startPlugin(t *testing.T, conf string) (r *rig.Rig, client *rig.Terminal, plugin string) {
	t.Parallel()
	rig.Need(t, "tmux")
	r = rig.New(t)
	clone := filepath.Join(r.Dir, "it's #1 plugin")
	r.Exec("mkdir", "-p", clone+"/scripts")
	for _, file := range []string{"shepherd.tmux", "scripts/tmux-plugin"} {
		r.Exec("cp", projectFile(t, file), filepath.Join(clone, file))
	}
	conf += "\nset -g status-right-length 80\nrun-shell '" + r.Dir + "/*plugin/shepherd.tmux'\n"
	write(t, r.Dir+"/tmux.conf", conf)
	return r, r.Terminal(120, 30, "tmux", "-f", "tmux.conf", "new-session", "-n", "mine", "sh"), clone + "/shepherd.tmux"
}

func tmuxSettings(r *rig.Rig) string {
	return r.Exec("tmux", "show", "-s", ";", "show", "-g", ";", "show", "-gw", ";", "show-hooks", "-g", ";", "list-keys")
}

func runAgain(r *rig.Rig, plugin string) {
	r.Exec("env", "TMUX="+r.Exec("tmux", "display-message", "-p", "#{socket_path},#{pid},0"), plugin)
}

func TestPluginShowsCountsAndGoesToWhoNeedsYou(t *testing.T) {
	r, client, plugin := startPlugin(t, `set -g status-right '<#{shepherd_status}>;'
set -g @shepherd_top_key S
set -g @shepherd_next_key N
set -g @shepherd_flags --all-herds`)
	client.See(`<>;$`)
	before := tmuxSettings(r)
	if runAgain(r, plugin); tmuxSettings(r) != before {
		t.Error("a second run changed tmux's settings")
	}

	client.Press("C-b", "N")
	client.See(`^shepherd: no child needs input`)
	r.Run("spawn", "busy", "--", "cat")
	r.Run("spawn", "stuck", "--herd", "other", "--", "sh", "-c", `shepherd report needs_input; echo 'Go on?'; read -r word; echo "heard $word"; cat`)
	client.See(`<1 working · 0 waiting · 1 needs input>;$`)

	client.Press("C-b", "S")
	client.See(`│▸! other/stuck`)
	client.Press("q")
	client.SeeNo(`│`)

	client.Press("C-b", "N")
	client.See(`(?s)^Go on\?$.*0:mine- 1:stuck\*`)
	client.Type("yes\r")
	client.See(`^heard yes$`)
}

func TestPluginChangesNothingUnasked(t *testing.T) {
	r, client, _ := startPlugin(t, "")
	client.See(`0:mine`)
	with := tmuxSettings(r)
	r.Exec("tmux", "kill-server")
	client.Wait()
	r.Terminal(120, 30, "tmux", "-f", "/dev/null", "new-session", "sh", ";", "set", "-g", "status-right-length", "80").See(`^\[0\]`)
	if tmuxSettings(r) != with {
		t.Error("the plugin changed tmux's settings")
	}
}

func TestPluginSaysWhenItCannotFindShepherd(t *testing.T) {
	_, client, _ := startPlugin(t, "set -g status-right '#{shepherd_status}'\nset -g @shepherd_exe /nowhere/shepherd")
	client.See(`cannot find /nowhere/shepherd; set @shepherd_exe`)
}
