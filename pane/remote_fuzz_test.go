package pane

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// Whatever is in the files that another machine sent of an ended child, its picture and lines are harmless.
// A screen that cannot be read is rebuilt from the output.
func FuzzCopiedFiles(f *testing.F) {
	saved := picture.Snapshot{Size: protocol.Size{Cols: 9, Rows: 2}, HistoryEnd: 8, RowBytes: 11, Text: []byte("\x1b[1ma\x1b[m\n$\n")}
	f.Add(saved.Encode(), []byte("one\r\ntwo\n"), []byte("3 9x2 4x3\n"), []byte("one\r\ntwo\r\n\x1b[1ma"), int8(9), int8(2))
	f.Add([]byte("A"), []byte("\x1b[6n"), []byte("2 0x-1 -5x0\n-1 1x1 2x2\n1 3x3 1x1\n"), []byte("世界\x1b]52;c;?\a\u009b6n"), int8(-1), int8(0))
	style := regexp.MustCompile("\x1b\\[[0-9;:]*m")
	dir := f.TempDir()
	if err := (Remote{}).Mark(dir); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, screen, history, sizes, output []byte, cols, rows int8) {
		for name, data := range map[string][]byte{
			folder.WholeFile: nil, folder.ScreenFile: screen, folder.HistoryFile + ".0": history, folder.SizesFile: sizes, folder.OutputFile + ".0": output,
			folder.HolderFile: folder.Summary{Cols: int(cols), Rows: int(rows)}.Encode(nil),
		} {
			if err := os.WriteFile(folder.Dir(dir).Path(name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		shown, err := Picture(dir)
		if text := style.ReplaceAllString(strings.Join(shown, ""), ""); err != nil || strings.ContainsFunc(text, unicode.IsControl) {
			t.Errorf("the picture is %q, %v", shown, err)
		}
		if text, err := Read(dir, 3); err != nil || strings.Count(text, "\n") > 3 {
			t.Errorf("the last three lines are %q, %v", text, err)
		}
		var lines bytes.Buffer
		err = ReadLog(t.Context(), dir, &lines, LogOptions{Lines: true})
		if err != nil || bytes.ContainsFunc(lines.Bytes(), func(r rune) bool { return r != '\n' && r != '\t' && unicode.IsControl(r) }) {
			t.Errorf("the lines are %q, %v", &lines, err)
		}
	})
}
