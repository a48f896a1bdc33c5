package adapter

import (
	_ "embed"
	"encoding/json"
	"io"
	"path"
)

//go:embed link.mjs
var link string

// AddLink puts link.mjs in a folder of the launch, for a plugin in JavaScript to import.
func (b *Builder) AddLink(folder string) { b.AddFile(path.Join(folder, "link.mjs"), link) }

// ParseEvent is ParseHook for a plugin that sends Events as they are.
func ParseEvent(stdin io.Reader) (event Event, err error) {
	err = json.NewDecoder(stdin).Decode(&event)
	return event, err
}
