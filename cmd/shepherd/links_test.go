package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	code, link := regexp.MustCompile("(?ms)^ *```.*?^ *```"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\pL\pN _-]`)
	prose := func(path string) string {
		text, _ := os.ReadFile(path)
		return code.ReplaceAllString(string(text), "")
	}
	pages, _ := filepath.Glob(projectFile(t, "docs/*.md"))
	for _, page := range append(pages, projectFile(t, "README.md")) {
		for _, found := range link.FindAllStringSubmatch(prose(page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == found[2]
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(target), -1), isAnchor) {
				t.Errorf("%s has a broken link: %s", filepath.Base(page), found[0][1:])
			}
		}
	}
}
