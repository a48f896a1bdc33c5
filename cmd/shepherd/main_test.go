package main

import (
	"os"
	"path/filepath"
	"testing"

	"shepherd/internal/testing/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// TestScripts runs the scripts of each topic's folder.
func TestScripts(t *testing.T) {
	topics, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, topic := range topics {
		t.Run(topic.Name(), func(t *testing.T) { rig.Scripts(t, filepath.Join("testdata", topic.Name())) })
	}
}
