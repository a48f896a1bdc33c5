// Package trust records which of a project's files the user has allowed to
// choose a command. What is allowed is a file's content, so any change to it
// needs trust again.
package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// File is one version of a file in a project.
type File struct {
	Project string // the project's root
	Path    string
	Content []byte // the bytes that were parsed, so that no later read can differ
}

// Store holds an empty file for each allowed version, in a folder for each
// project. It needs no lock, and looking at it creates nothing.
type Store struct{ dir string }

// In returns the store of a Shepherd home.
func In(home string) Store { return Store{filepath.Join(home, "trust")} }

// Allows reports whether the user has trusted this version of the file.
func (s Store) Allows(file File) bool {
	_, err := os.Stat(s.mark(file))
	return err == nil
}

// Allow trusts these versions of the files.
func (s Store) Allow(files ...File) error {
	for _, file := range files {
		err := os.MkdirAll(s.folder(file.Project), 0o700)
		if err == nil {
			err = os.WriteFile(s.mark(file), nil, 0o600)
		}
		if err != nil {
			return fmt.Errorf("cannot record trust in %s: %w", file.Path, err)
		}
	}
	return nil
}

// Revoke forgets everything that was trusted in a project.
func (s Store) Revoke(project string) error {
	if err := os.RemoveAll(s.folder(project)); err != nil {
		return fmt.Errorf("cannot revoke trust in %s: %w", project, err)
	}
	return nil
}

func (s Store) folder(project string) string { return filepath.Join(s.dir, digest(project)) }

// mark leaves out the file's folder, so that its copy in a git worktree is
// trusted too. It keeps the file's name, which can decide when a role runs.
func (s Store) mark(file File) string {
	return filepath.Join(s.folder(file.Project), digest(filepath.Base(file.Path)+"\x00"+string(file.Content)))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
