package client

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"sync"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
)

// Relay is pane.Relay.
func Relay(f folder.Dir, client io.ReadWriter) {
	var unread sync.WaitGroup
	if err := relay(f, client, &unread); err != nil {
		_ = protocol.SendJSON(client, protocol.KindError, protocol.RefusalOf(err))
	}
	unread.Wait()
}

// relay has unread last until a waiter hangs up. That reads at its own pace, and a link soon drops what is left on a closed stream.
func relay(f folder.Dir, client io.ReadWriter, unread *sync.WaitGroup) error {
	requests := frame.NewReader(client)
	kind, payload, err := requests.Next()
	if err != nil {
		return err
	}
	var r protocol.Request
	if json.Unmarshal(payload, &r) == nil && r.Op == protocol.OpCopy {
		return sendFiles(f, r, client)
	}
	holder, err := Connect(f)
	if err != nil {
		return err
	}
	defer holder.Close()
	_, _ = holder.Write(frame.Append(nil, kind, payload))
	passRequests := func() {
		passFrames(holder, requests)
		_ = holder.Close()
	}
	if r.Op == protocol.OpOutput {
		unread.Go(passRequests)
	} else {
		go passRequests()
	}
	passFrames(client, frame.NewReader(holder))
	return f.WhyGone() // a client that has had its answer does not read this
}

// passFrames never leaves half a frame, so that another can follow.
func passFrames(to io.Writer, from *frame.Reader) {
	var buffer []byte
	for {
		kind, payload, err := from.Next()
		if err != nil {
			return
		}
		buffer = frame.Append(buffer[:0], kind, payload)
		if _, err := to.Write(buffer); err != nil {
			return
		}
	}
}

// sendFiles opens them all first, so that a flood cannot drop one meanwhile.
func sendFiles(f folder.Dir, r protocol.Request, to io.Writer) error {
	var names []string
	for _, segment := range slices.Backward(segmentsIn(f)) {
		if kind, _, _ := segmentName(segment.Name); slices.Contains(r.Files, kind) {
			names = append(names, segment.Name)
		}
	}
	names = append(names, r.Files...)
	files := make([]*os.File, len(names))
	for i, name := range slices.Backward(names) {
		if files[i], _ = os.Open(f.Path(name)); files[i] != nil {
			defer files[i].Close()
		}
	}
	for i, file := range files {
		if info, err := file.Stat(); err == nil {
			if err := sendPart(to, file, protocol.Part{Name: names[i], From: min(r.Sizes[names[i]], info.Size()), To: info.Size()}); err != nil {
				return err
			}
		}
	}
	return protocol.SendJSON(to, protocol.KindAnswer, protocol.Part{})
}

func sendPart(to io.Writer, file *os.File, part protocol.Part) error {
	err := protocol.SendJSON(to, protocol.KindAnswer, part)
	// Small writes let a key's echo go between them.
	buffer := make([]byte, min(32<<10, part.To-part.From))
	for at := part.From; at < part.To && err == nil; at += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), part.To-at)]
		if _, err = file.ReadAt(buffer, at); err == nil {
			_, err = to.Write(frame.Append(nil, protocol.KindData, buffer))
		}
	}
	return err
}
