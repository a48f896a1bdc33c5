package settings

import (
	"fmt"
	"path/filepath"

	"shepherd/internal/config/tomlfile"
	"shepherd/internal/config/trust"
)

const fileName = "config.toml"

func (s *Settings) loadUser(dir string) error {
	if dir == "" {
		return nil
	}
	path := filepath.Join(dir, fileName)
	content, err := trust.ReadText(path)
	if trust.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return parseFile(path, content, layerUser, s.apply)
}

// loadProject reads the nearest of the project's settings files.
func (s *Settings) loadProject() error {
	for _, dir := range s.Project.Dirs {
		path := filepath.Join(dir, ".shepherd", fileName)
		content, err := trust.ReadText(path)
		if trust.Absent(err) {
			continue
		} else if err != nil {
			return err
		}
		s.projectFile = trust.File{Project: s.Project.Root, Path: path, Content: content}
		return parseFile(path, content, LayerProject, s.applyFromProject)
	}
	return nil
}

// applyFromProject holds back the settings that choose a command.
func (s *Settings) applyFromProject(a assignment) error {
	switch a.name {
	case "harness", "setup", "teardown", "check":
		s.untrusted = append(s.untrusted, a)
	case "notify", "ssh":
		s.personal = append(s.personal, a)
	default:
		return s.apply(a)
	}
	return nil
}

// parseFile hands each assignment in a file to apply.
func parseFile(path string, content []byte, layer Layer, apply func(assignment) error) error {
	return tomlfile.Each(path, content, `stale_after = "5m"`, func(e tomlfile.Entry) error {
		if e.Value == nil {
			return fmt.Errorf("%s: settings have no sections; remove the line that names %.80q", e.Where, e.Key)
		}
		text, single := e.Text()
		if !single {
			return fmt.Errorf("%s: %.80q takes one value, not a list or a table", e.Where, e.Key)
		}
		return apply(assignment{e.Key, text, Source{layer, e.Where}})
	})
}
