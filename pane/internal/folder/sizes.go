package folder

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"shepherd/pane/internal/protocol"
)

const resizeFormat = "%d %dx%d %dx%d\n"

// Resize is a change of the screen's size, at a position in the output.
type Resize struct {
	At       int64
	From, To protocol.Size
}

// RecordResize lets a reader of the output know how its lines wrapped.
func (f Dir) RecordResize(r Resize) {
	if file, err := os.OpenFile(f.Path(SizesFile), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, resizeFormat, r.At, r.From.Cols, r.From.Rows, r.To.Cols, r.To.Rows)
		_ = file.Close()
	}
}

// SizeAt returns the screen's size at a position in the output, and the changes that follow.
func (f Dir) SizeAt(position int64) (size protocol.Size, later []Resize) {
	now := f.Summary() // all that is known if there was no change, or the holder's build recorded none
	size = protocol.Size{Cols: cmp.Or(now.Cols, protocol.DefaultCols), Rows: cmp.Or(now.Rows, protocol.DefaultRows)}
	data, _ := os.ReadFile(f.Path(SizesFile))
	for line := range bytes.Lines(data) {
		var r Resize
		_, err := fmt.Sscanf(string(line), resizeFormat, &r.At, &r.From.Cols, &r.From.Rows, &r.To.Cols, &r.To.Rows)
		switch {
		case err != nil || !bytes.HasSuffix(line, []byte("\n")):
		case r.At <= position:
			size = r.To
		default:
			later = append(later, r)
			size = later[0].From
		}
	}
	return size, later
}
