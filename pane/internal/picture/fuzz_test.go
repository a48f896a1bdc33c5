package picture

import (
	"bytes"
	"reflect"
	"regexp"
	"testing"
	"unicode"
	"unicode/utf8"

	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
)

func decode(sent []byte) (Snapshot, error) {
	frames := frame.NewReader(bytes.NewReader(sent))
	return DecodeSnapshot(func(frame.Kind) ([]byte, error) {
		_, payload, err := frames.Next()
		return payload, err
	})
}

// Whatever another machine sends as its screen, it is one that a holder could have, and is drawn with nothing but text and styles.
func FuzzSnapshot(f *testing.F) {
	f.Add([]byte(`{"Cols":12,"Rows":3,"CursorX":11,"CursorY":2,"HistoryEnd":5,"RowBytes":1}`), []byte("\x1b[1;31mred\x1b[m 世界 👩‍🎨\r\nwrapped\n$\n"), uint8(5), uint8(2))
	f.Add([]byte(`{"Cols":900000000,"Rows":-4,"CursorY":-9,"CursorHidden":true,"RowBytes":1}`), []byte("\x1b]52;c;?\a\x1b[6n\u009b6n\xff\x1b[3"), uint8(80), uint8(24))
	style := regexp.MustCompile("\x1b\\[[0-9;:]*m")
	drawing := regexp.MustCompile("\x1b\\[(?:[0-9;:]*m|[1-9][0-9]*(?:;[1-9][0-9]*)?H|2K|r|4l|\\?(?:7|25|2026)[hl])")
	f.Fuzz(func(t *testing.T, record, rows []byte, width, height uint8) {
		_, _ = decode(record)
		shot, _ := decode(frame.AppendStream(frame.Append(nil, protocol.KindAnswer, record), protocol.KindData, rows))
		shot = shot.Harmless()
		if min(shot.CursorX, shot.CursorY) < 0 || shot.CursorX >= shot.Cols || shot.CursorY >= shot.Rows || max(shot.Cols, shot.Rows) > protocol.MaxSide {
			t.Fatalf("no screen is like %+v", shot)
		}
		if count := len(SplitRows(shot.Text)); count > shot.Rows {
			t.Errorf("a screen of %d rows has %d", shot.Rows, count)
		}
		if again := shot.Harmless(); !reflect.DeepEqual(again, shot) {
			t.Errorf("%+v changes again, to %+v", shot, again)
		}
		onlyText := func(what string, text []byte) {
			if !utf8.Valid(text) || bytes.ContainsFunc(text, unicode.IsControl) {
				t.Errorf("%s has %q", what, text)
			}
		}
		for _, row := range SplitRows(shot.Text) {
			onlyText("a row", style.ReplaceAll(row, nil))
		}
		for _, line := range PlainLines(shot.Text) {
			onlyText("a line", []byte(line))
		}
		onlyText("the last line", LastLineOf(nil, shot.Text))

		window := protocol.Size{Cols: int(width) + 1, Rows: int(height)%30 + 1}
		drawn := Append(nil, shot, window)
		onlyText("the drawing", drawing.ReplaceAll(drawn, nil))
		terminal := screen.New(window.Cols, window.Rows, NopHost{})
		terminal.Write(drawn)
		left, top := shot.Corner(window)
		if x, y := terminal.Cursor(); !shot.CursorHidden && (left+x != shot.CursorX || top+y != shot.CursorY) {
			t.Errorf("the cursor of %+v is drawn at %d,%d from %d,%d", shot, x, y, left, top)
		}
	})
}
