package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// On a connection a response is one line. A body is put in and taken out as it
// is, where encoding/json would scan it three times more.
const beforeBody, afterBody = `{"body":`, "}\n"

// Send writes the response to a connection. Its body must be as json.Marshal gives it.
func (r Response) Send(conn io.Writer) error {
	if r.Error != nil || r.Body == nil {
		return json.NewEncoder(conn).Encode(r)
	}
	_, err := conn.Write(slices.Concat([]byte(beforeBody), r.Body, []byte(afterBody)))
	return err
}

// Receive reads a response from a connection. Decoding its body is what checks that.
func Receive(conn io.Reader) (r Response, err error) {
	line, err := bufio.NewReader(conn).ReadBytes('\n')
	if err != nil {
		return r, err
	}
	if body, ok := bytes.CutPrefix(line, []byte(beforeBody)); ok {
		return Response{Body: bytes.TrimSuffix(body, []byte(afterBody))}, nil
	}
	err = json.Unmarshal(line, &r)
	return r, err
}
