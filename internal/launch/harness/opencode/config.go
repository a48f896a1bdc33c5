package opencode

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"shepherd/internal/launch/harness/adapter"
	"shepherd/internal/text/lazy"
)

const (
	configVariable = "OPENCODE_CONFIG_CONTENT" // holds settings for its server
	tuiVariable    = "OPENCODE_TUI_CONFIG"     // names a file of settings for its interface
	// The plugin gives the user's values back to what the agent starts, so that another OpenCode does not take this one's role.
	keptPrefix = "SHEPHERD_USERS_"
)

func readSetup(environ []string, cwd string) (adapter.Setup, error) {
	if pure := strings.ToLower(adapter.LookupEnv(environ, "OPENCODE_PURE")); pure != "" && pure != "0" && pure != "false" {
		return adapter.Setup{}, errors.New("opencode cannot load Shepherd's plugins under OPENCODE_PURE; unset it")
	}
	path := adapter.LookupEnv(environ, tuiVariable)
	inline := map[string]string{configVariable: adapter.LookupEnv(environ, configVariable), keptPrefix + tuiVariable: path}
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	// OpenCode too passes over a file that it cannot read.
	if data, err := adapter.ReadSettings(path); err == nil {
		inline[tuiVariable] = anchorPaths(string(data), filepath.Dir(path))
	}
	return adapter.Setup{Home: filepath.Join(home.In(environ), Name), Inline: inline}, nil
}

var relativePath = lazy.Regexp(`("|\{file:)\.\.?/`)

// anchorPaths lets a copy of a file's settings mean the same in another folder.
func anchorPaths(settings, dir string) string {
	quoted := adapter.JSON(dir + "/")
	return relativePath().ReplaceAllStringFunc(settings, func(start string) string {
		at := strings.Index(start, ".")
		return start[:at] + quoted[1:len(quoted)-1] + start[at:]
	})
}

// withPlugin adds a plugin to settings in JSON with comments. The other values
// keep the order of their keys, on which the meaning of permissions depends.
func withPlugin(settings, address string) (string, error) {
	settings = string(adapter.PlainJSON([]byte(settings)))
	var fields map[string]json.RawMessage
	if strings.TrimSpace(settings) != "" && json.Unmarshal([]byte(settings), &fields) != nil {
		return "", errors.New("they are not a JSON object")
	}
	var plugins []json.RawMessage
	if users, ok := fields["plugin"]; ok && json.Unmarshal(users, &plugins) != nil {
		return "", errors.New(`"plugin" is not a list`)
	}
	// Encoding would escape characters in {file:…}, which OpenCode reads before it parses.
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	fields["plugin"] = json.RawMessage(adapter.JSON(append(plugins, json.RawMessage(adapter.JSON(address)))))
	err := encoder.Encode(fields)
	return strings.TrimSpace(text.String()), err
}
