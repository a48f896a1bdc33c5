package harness

// A Listing is a harness as `shepherd harnesses` prints it.
type Listing struct {
	Name      string `json:"name"`
	Source    string `json:"source"`
	Path      string `json:"path,omitempty"`
	Untrusted bool   `json:"untrusted,omitempty"`
	Installed bool   `json:"installed"`
	Program   string `json:"program"`
	Install   string `json:"install,omitempty"`

	State      string `json:"state"` // where that comes from: "reports" or "patterns"
	Mail       string `json:"mail"`  // "typed", "hook" or "feed"
	Tools      bool   `json:"tools"` // Shepherd's, over MCP, and a role's restrictions on its own
	Transcript bool   `json:"transcript"`
	Resume     bool   `json:"resume"`
	Model      bool   `json:"model"`
}

// Listing follows from the harness's code, or from its file.
func (c Choice) Listing(installed bool) Listing {
	l := Listing{
		Name: c.Name, Source: c.Source, Path: c.Path, Untrusted: c.Untrusted, Installed: installed, Program: c.Command[0], Install: c.Install,
		State: "reports", Mail: string(c.Base.Channel()), Tools: true, Transcript: true, Resume: true, Model: true,
	}
	if c.Description != nil || c.Base.Channel() == NoChannel {
		l.Mail = "typed"
	}
	if d := c.Description; d != nil {
		l.Tools, l.Transcript, l.Resume, l.Model = false, false, d.Resume != nil, d.Model != nil
		if len(d.Patterns) > 0 {
			l.State = "patterns"
		}
	}
	return l
}
