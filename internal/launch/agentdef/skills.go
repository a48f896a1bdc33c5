package agentdef

import (
	"fmt"
	"path/filepath"
	"strings"

	"shepherd/internal/config/trust"
)

// maxPrompt bounds a body and its skills together.
const maxPrompt = 2 * trust.MaxFileSize

func (c *Catalog) withSkills(d Definition) (Definition, error) {
	if d.Isolated {
		return d, nil
	}
	for _, name := range d.Skills {
		text, err := c.skill(name)
		if err != nil {
			return Definition{}, fmt.Errorf("%s: %w", printable(d.Path), err)
		}
		if d.Prompt = addSection(d.Prompt, text); len(d.Prompt) > maxPrompt {
			return Definition{}, fmt.Errorf("%s: with its skills the prompt is over %d KiB; preload fewer", printable(d.Path), maxPrompt>>10)
		}
	}
	return d, nil
}

func (c *Catalog) skill(name string) (string, error) {
	for _, folder := range c.folders {
		for _, file := range []string{filepath.Join(name, "SKILL.md"), name + ".md"} {
			path := filepath.Join(folder.path, "skills", file)
			content, err := trust.ReadText(path)
			if trust.Absent(err) {
				continue
			} else if err != nil {
				return "", err
			}
			// Only the body is used, so a fault in the front matter is no matter.
			lines := splitLines(content)
			_, end, _ := findFrontMatter(lines)
			return fmt.Sprintf("# Skill: %s\n\nPaths in this skill are relative to %s.\n\n%s", name, filepath.Dir(path), joinBody(lines[end+1:])), nil
		}
	}
	return "", fmt.Errorf("no skill named %q; add skills/%s/SKILL.md beside the agents folder, or remove it from skills", name, name)
}

func addSection(prompt, section string) string { return strings.TrimSpace(prompt + "\n\n" + section) }
