package local

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"shepherd/internal/launch"
	"shepherd/internal/sys/disk"
)

func (m *machine) environmentPath(key string) string {
	return filepath.Join(m.home.Environments(), key)
}

func (m *machine) KeepEnvironment(env launch.Words) (key string, err error) {
	key, data := rand.Text(), env.Bytes()
	if err = os.MkdirAll(m.home.Environments(), 0o700); err == nil {
		err = os.WriteFile(m.environmentPath(key), append(data, seal(data)...), 0o600)
	}
	if err != nil {
		m.DropEnvironment(key)
		return "", fmt.Errorf("cannot write the launch's environment: %w", disk.Explain(err))
	}
	return key, nil
}

func (m *machine) SyncEnvironment(key string) error {
	// One that is gone was used already.
	if err := disk.Sync(m.environmentPath(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Sync(m.home.Environments())
}

func (m *machine) KeptEnvironment(key string) (launch.Words, bool) {
	env, whole, _ := readEnvironment(m.environmentPath(key))
	return env, whole
}

func (m *machine) DropEnvironment(key string) { _ = os.Remove(m.environmentPath(key)) }

// seal ends an environment, to tell it from what a power cut leaves of one.
func seal(data []byte) []byte { return fmt.Appendf(nil, "crc %08x", crc32.ChecksumIEEE(data)) }

func readEnvironment(path string) (env launch.Words, whole bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	end := bytes.LastIndexByte(data, 0) + 1
	return launch.WordsOf(data), err == nil && bytes.Equal(data[end:], seal(data[:end])), err
}
