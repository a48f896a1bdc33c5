package mailbox

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// An outbox is a folder. A caller renames NAME.request into it and holds a
// lock on that file for as long as it lives; the answer is NAME.answer.
const (
	requestSuffix = ".request"
	answerSuffix  = ".answer"
	draftSuffix   = ".draft"
)

// Posted is a request that lies in an outbox.
type Posted struct {
	stem    string
	lock    *os.File
	watcher *fsnotify.Watcher
}

// Post puts a request into the outbox at dir. Once it returns, the request is
// carried out even if the caller dies.
func Post(dir string, request []byte) (*Posted, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	p := &Posted{stem: filepath.Join(dir, rand.Text()), watcher: watcher}
	if err = watcher.Add(dir); err == nil {
		err = p.write(request)
	}
	if err != nil {
		_ = os.Remove(p.stem + draftSuffix)
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Posted) write(request []byte) (err error) {
	if p.lock, err = os.OpenFile(p.stem+draftSuffix, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err != nil {
		return err
	}
	if err := syscall.Flock(int(p.lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if _, err := p.lock.Write(request); err != nil {
		return err
	}
	return os.Rename(p.stem+draftSuffix, p.stem+requestSuffix)
}

// Answer waits for the answer.
func (p *Posted) Answer(ctx context.Context) ([]byte, error) {
	for {
		answer, err := os.ReadFile(p.stem + answerSuffix)
		if !errors.Is(err, fs.ErrNotExist) {
			return answer, err
		}
		if _, err := os.Stat(p.stem + requestSuffix); err != nil {
			return nil, err
		}
		select {
		case <-p.watcher.Events:
		case <-p.watcher.Errors: // An overflow only means "look again".
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Close tells the server that the caller has gone. The server removes the files.
func (p *Posted) Close() error {
	if p.lock != nil {
		_ = p.lock.Close()
	}
	return p.watcher.Close()
}
