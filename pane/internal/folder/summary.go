package folder

import (
	"bytes"
	"hash/adler32"
	"strconv"
	"strings"
	"syscall"
)

// Summary is what can be known of a screen without waking its holder. It is
// rewritten in place, so a checksum tells a reader whether it saw a whole one.
type Summary struct {
	Cols, Rows int
	Current    bool // no output has come since LastLine was taken
	LastLine   []byte
}

// SummarySize is the room for a summary at the start of the holder's file.
const SummarySize = 1024

// Encode writes "COLS ROWS CURRENT LINE", and then a line with its checksum, over buffer.
func (g Summary) Encode(buffer []byte) []byte {
	body := append(strconv.AppendInt(buffer[:0], int64(g.Cols), 10), ' ')
	body = append(strconv.AppendInt(body, int64(g.Rows), 10), ' ')
	body = append(append(strconv.AppendBool(body, g.Current), ' '), g.LastLine...)
	return append(appendChecksum(append(body, '\n'), body), '\n')
}

func appendChecksum(dst, body []byte) []byte {
	return strconv.AppendUint(dst, uint64(adler32.Checksum(body)), 16)
}

// Summary returns the zero summary if there is no whole one.
func (f Dir) Summary() Summary {
	fd, err := syscall.Open(f.Path(HolderFile), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return Summary{}
	}
	defer syscall.Close(fd)
	var data [SummarySize]byte
	n, _ := syscall.Read(fd, data[:])
	body, rest, _ := bytes.Cut(data[:max(n, 0)], []byte("\n"))
	fields := strings.SplitN(string(body), " ", 4)
	if len(fields) < 4 || !bytes.HasPrefix(rest, append(appendChecksum(nil, body), '\n')) {
		return Summary{}
	}
	cols, _ := strconv.Atoi(fields[0])
	rows, _ := strconv.Atoi(fields[1])
	return Summary{cols, rows, fields[2] == "true", []byte(fields[3])}
}
