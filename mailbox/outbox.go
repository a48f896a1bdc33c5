package mailbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"shepherd/internal/sys/watch"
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
	stem string
	lock *os.File
}

// Post puts a request into the outbox at dir. Once it returns, the request is
// carried out even if the caller dies.
func Post(dir string, request []byte) (*Posted, error) {
	// The name orders requests that a file's coarse time cannot.
	p := &Posted{stem: filepath.Join(dir, fmt.Sprintf("%016x-%s", time.Now().UnixNano(), rand.Text()))}
	if err := p.write(request); err != nil {
		_, _ = os.Remove(p.stem+draftSuffix), p.Close()
		return nil, err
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
func (p *Posted) Answer(ctx context.Context) (answer []byte, err error) {
	ended := watch.Until(ctx, func() bool {
		_, missing := os.Stat(p.stem + requestSuffix)
		if answer, err = os.ReadFile(p.stem + answerSuffix); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
		err = errors.New("the request was removed from the outbox with no answer")
		return missing != nil
	}, filepath.Dir(p.stem))
	return answer, cmp.Or(ended, err)
}

// Close tells the server that the caller has gone. The server removes the files.
func (p *Posted) Close() error { return p.lock.Close() }
