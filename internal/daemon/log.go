package daemon

import (
	"os"

	"shepherd/internal/config/home"
)

// maxLog is the size past which the daemon's log loses its older half.
const maxLog = 1 << 20

// boundedLog is standard error, which the daemon's starter has opened to append to the home's log.
type boundedLog home.Home

func (l boundedLog) Write(line []byte) (int, error) {
	trimLog(home.Home(l))
	return os.Stderr.Write(line)
}

func trimLog(h home.Home) {
	file, err := os.OpenFile(h.Log(), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxLog {
		newer := make([]byte, maxLog/2)
		n, _ := file.ReadAt(newer, info.Size()-maxLog/2)
		if file.Truncate(0) == nil {
			_, _ = file.Write(newer[:n])
		}
	}
}
