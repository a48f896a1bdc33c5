package statusline

import "maps"

// mainOption is the tmux option that holds the main line. Another herd's is
// mainOption, an underscore and the herd's name.
const mainOption = "@shepherd_status"

// Writer publishes lines as options. It sets only those that changed, since
// tmux redraws every client even for a value that is the same.
type Writer struct {
	set       func(options map[string]string) error
	published map[string]string
}

// NewWriter returns a writer that calls set with the options to change.
func NewWriter(set func(options map[string]string) error) *Writer {
	return &Writer{set: set, published: map[string]string{}}
}

// Publish shows the main line, and a line for each of the other herds.
func (w *Writer) Publish(main Counts, others map[string]Counts, style Style) error {
	changed := map[string]string{mainOption: main.Line(style)}
	for herd, counts := range others {
		changed[mainOption+"_"+herd] = counts.Line(style)
	}
	return w.show(changed)
}

// Blank empties every line that was published.
func (w *Writer) Blank() error {
	blank := map[string]string{}
	for option := range w.published {
		blank[option] = ""
	}
	return w.show(blank)
}

func (w *Writer) show(changed map[string]string) error {
	maps.DeleteFunc(changed, func(option, line string) bool {
		shown, known := w.published[option]
		return known && shown == line
	})
	if len(changed) == 0 {
		return nil
	}
	if err := w.set(changed); err != nil {
		return err
	}
	maps.Copy(w.published, changed)
	return nil
}
