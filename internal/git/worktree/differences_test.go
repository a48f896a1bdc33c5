package worktree

import (
	"strings"
	"testing"
)

func TestDifferences(t *testing.T) {
	const env = "echo '.env*' >.git/info/exclude; touch .env src/.env.local; "
	const include = "git config -f .git/extra user.name b; git config "
	const submodule = "git config -f .gitmodules submodule.lib.path lib; "
	for _, c := range []struct{ script, base, want string }{
		{"touch notes x.log; mkdir .env; touch .env/python; echo .env >.git/info/exclude", "", ""},
		{"echo two >src/a", "", `uncommitted edits ("src/a") are`},
		{"touch a b c d e; git add .", "", `uncommitted edits ("a", "b", "c", 2 more) are`},
		{"git commit -q --allow-empty -m second; echo two >src/a", "HEAD^", ""},
		{env, "", `ignored files (".env", "src/.env.local") are`},
		{env + "echo .env >.worktreeinclude", "", `ignored files ("src/.env.local") are`},
		{env + "echo '.env*' >.worktreeinclude", "", ""},
		{submodule, "", ""},
		{submodule + "git init -q lib", "", `submodules ("lib") are`},
		{include + "includeIf.onbranch:main.path extra", "", `includeIf "onbranch:main" do`},
		{include + "includeIf.onbranch:other.path extra", "", ""},
		{include + "'includeIf.onbranch:**.path' extra", "", ""},
		{include + `"includeIf.gitdir:$PWD/.git.path" extra`, "", `includeIf "gitdir:`},
		{include + `"includeIf.gitdir:$PWD/.path" extra`, "", ""},
	} {
		f := newFixture(t)
		f.sh(f.repo, c.script)
		plan, err := Plan(t.Context(), f.repo, "scout", "", c.base)
		f.must(err)
		if notes := Differences(t.Context(), plan); len(notes) != min(len(c.want), 1) || !strings.Contains(strings.Join(notes, ""), c.want) {
			t.Errorf("%s: got %q", c.script, notes)
		}
	}
}
