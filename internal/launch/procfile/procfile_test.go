package procfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shepherd/internal/launch"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func numbered(n int, format string) (text string) {
	for i := range n {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func TestProcfilesAsPeopleSaveThem(t *testing.T) {
	const web, worker = `serve -b "0.0.0.0:$PORT" # all`, "A=1 rake jobs:work | tee 'a  b'"
	for _, form := range []string{
		"web: %s\nbg_worker-2: %s\n",
		"web: %s\nbg_worker-2: %s",
		"\ufeffweb: %s\r\nbg_worker-2: %s\r\n",
		"web: %s\rbg_worker-2: %s\r",
		"# a comment: this\n\nweb:%s\n \t\n  #old: thing\nbg_worker-2:\t\t%s  \n\n",
		"  web : %s\n\tbg_worker-2:\u00a0%s\n",
	} {
		entries, err := Read(saved(t, fmt.Sprintf(form, web, worker)))
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Name, entry.Command)
		}
		if err != nil || !slices.Equal(got, []string{"web", web, "bg_worker-2", worker}) {
			t.Errorf("%q gives %q, %v", form, got, err)
		}
	}
}

func TestAFaultInAProcfileNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"web: a\r\n\r\nweb: b\r\n":           ":3: web is on line 1 already",
		"web: a\nnpm start\n":                `:2: "npm start" is no entry`,
		": a":                                ":1: \": a\" is no entry",
		"my web: a":                          `:1: "my web" is not a valid name`,
		"parent: a":                          `:1: the name "parent" is reserved`,
		"web:\n  command: a\n":               ":1: web has no command",
		"web: # later\n":                     ":1: web has no command",
		"web: a \\\n  --bind=x:1\n":          ":1: the command of web ends in a backslash",
		"<<<<<<< HEAD\nweb: a\n":             ":1: \"<<<<<<< HEAD\" is no entry",
		"# nothing\n":                        " has no entries",
		"\xff\xfew\x00e\x00":                 ":1: not UTF-8 text",
		numbered(MaxEntries+1, "web%d: a\n"): ":101: more than 100 entries",
	} {
		if _, err := Read(saved(t, text)); err == nil || !strings.Contains(err.Error(), "file"+want) {
			t.Errorf("%.40q gives %v, not %q", text, err, want)
		}
	}
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	t.Setenv("OUTER", "outer")
	for text, want := range map[string]launch.Words{
		"":                                       nil,
		"\ufeffA=1\r\nB=2\r\n":                   {"A=1", "B=2"},
		"# note\n\nexport A = 1\t# why\nB= # no": {"A=1", "B="},
		"A='x # $OUTER'\nB=\"a\\nb\"\nC=it's":    {"A=x # $OUTER", "B=a\nb", "C=it's"},
		"A=\"one\r\ntwo\"\r\nB=k=v":              {"A=one\ntwo", "B=k=v"},
		"A=1\nB=${A}-$OUTER-\\$A\nA=2":           {"A=2", "B=1-outer-$A"},
		"A=shop_$SHEPHERD_PORT":                  {"A=shop_10240"},
		"A='${B:-c}'\n# ${B:-c}":                 {"A=${B:-c}"},
	} {
		if got, err := ReadEnv(saved(t, text), launch.Words{"SHEPHERD_PORT=10240"}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent")} {
		if got, err := ReadEnv(path, nil); got != nil || err != nil {
			t.Errorf("%s gives %q, %v", path, got, err)
		}
	}
}

func TestAFaultInAnEnvFileNamesItsLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\nB secret\nC=3\nother junk\n":        ":2: not NAME=VALUE",
		"A=\"x\ny\"\nB=\"secret\nC=3\n":           ":3: not NAME=VALUE",
		"A=1\nB=${C:-secret}\n":                   ":2: only $NAME and ${NAME}",
		"A=1\nB=" + strings.Repeat("secret", 2e4): ":2: a line of 64 KiB",
		numbered(MaxVariables+1, "A%d=secret\n"):  " has more than 1000 variables",
	} {
		_, err := ReadEnv(saved(t, text), nil)
		if err == nil || !strings.Contains(err.Error(), "file"+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q gives %v, not %q", text, err, want)
		}
	}
}
