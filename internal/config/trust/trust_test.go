package trust

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTrustIsForOneVersionOfOneFileInOneProject(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	store, file := In(home), File{"/p", "/p/a.md", []byte("one")}
	if store.Allows(file) {
		t.Error("trusted from the start")
	}
	if _, err := os.Stat(home); !Absent(err) {
		t.Errorf("looking made the home: %v", err)
	}
	if err := store.Allow(file); err != nil {
		t.Fatal(err)
	}
	if !store.Allows(file) || !store.Allows(File{"/p", "/worktree/a.md", file.Content}) {
		t.Error("not trusted after Allow")
	}
	for _, other := range []File{{"/p", "/p/a.md", []byte("two")}, {"/p", "/p/b.md", file.Content}, {"/q", "/q/a.md", file.Content}} {
		if store.Allows(other) {
			t.Errorf("trusted %+v", other)
		}
	}
	if err := store.Revoke("/p"); err != nil || store.Allows(file) {
		t.Errorf("trusted after Revoke: %v", err)
	}
}

func TestReadTextRefusesWhatIsNotASmallTextFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(
		syscall.Mkfifo("pipe", 0o600), os.Symlink("pipe", "link"),
		os.WriteFile("huge", []byte(strings.Repeat("x", MaxFileSize+1)), 0o600),
		os.WriteFile("utf16", []byte("\xff\xfea\x00"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"link": "link: not a regular file", "huge": "huge: larger than 256 KiB", "utf16": "utf16:1: not UTF-8"} {
		if _, err := ReadText(path); err == nil || Absent(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
