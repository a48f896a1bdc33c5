package pane

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
)

// refusalTo sends raw bytes to the holder, and returns the error that it answers with.
func (c child) refusalTo(stream []byte) error {
	conn := must(socket.Dial(folder.Dir(c.dir).Path(folder.SocketFile)))
	defer conn.Close()
	must(conn.Write(stream))
	for frames := frame.NewReader(conn); ; {
		kind, payload, err := frames.Next()
		c.check(err)
		if kind == protocol.KindError {
			var refused protocol.Refusal
			c.check(json.Unmarshal(payload, &refused))
			return refused
		}
	}
}

func requestFrame(body string) []byte { return frame.Append(nil, protocol.KindRequest, []byte(body)) }

func TestHolderRefusesWhatItShould(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`read line; echo "[$line] $(stty size)"`))
	watch := `{"Version":1,"Op":"watch"}`
	for _, test := range []struct {
		stream []byte
		want   string
	}{
		{requestFrame(`{"Version":2,"Op":7}`), "holder is older than this shepherd"},
		{requestFrame(`{"Version":0}`), "shepherd is older than the child's holder"},
		{requestFrame(`{"Version":1,"Op":"fly"}`), `cannot "fly"`},
		{requestFrame(`junk`), "not a request"},
		{[]byte("GET / HTTP/1.1\r\n"), "over the limit"},
		{requestFrame(`{"Version":1,"Op":"press","Keys":["x"]}`), "read-only"},
		{requestFrame(`{"Version":1,"Op":"view"}`), "read-only"},
		{frame.Append(requestFrame(watch), protocol.KindInput, []byte("x")), "read-only"},
		{frame.Append(requestFrame(watch), protocol.KindResize, []byte(`{"Cols":5,"Rows":5}`)), "read-only"},
		{frame.Append(requestFrame(watch), '?', nil), "no frame of kind"},
	} {
		failsWith(t, c.refusalTo(test.stream), test.want)
	}
	failsAs(t, Press(c.dir, Keys{Text: strings.Repeat("x", frame.MaxSize)}), frame.ErrTooLarge)
	c.press("Enter")
	c.await(`^\[\] 40 120$`)
}

func FuzzFrames(f *testing.F) {
	f.Add(frame.Append(requestFrame(`{"Version":1,"Op":"view","Writable":true,"Size":{"Cols":1}}`), protocol.KindInput, []byte("x")))
	f.Add(requestFrame(`{"Version":1,"Op":"type","Text":"aGk="}`))
	f.Add([]byte("Q\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var again []byte
		for frames := frame.NewReader(bytes.NewReader(stream)); ; {
			kind, payload, err := frames.Next()
			if err != nil {
				break
			}
			again = frame.Append(again, kind, payload)
			if r, err := protocol.ParseRequest(kind, payload); err == nil && (r.Version != protocol.Version && !r.Op.VersionFree() || r.Op.Writes() && !r.Writable) {
				t.Errorf("accepted %+v", r)
			}
		}
		if !bytes.HasPrefix(stream, again) {
			t.Errorf("%q was read as %q", stream, again)
		}
	})
}

func TestPublicTypesMatchTheirWireForms(t *testing.T) {
	var fields func(reflect.Type) string
	fields = func(of reflect.Type) (all string) {
		if of.Kind() == reflect.Pointer {
			return fields(of.Elem())
		} else if of.Kind() != reflect.Struct {
			return of.Kind().String()
		}
		for field := range of.Fields() {
			if field.Tag.Get("json") != "-" {
				all += field.Name + string(field.Tag) + "(" + fields(field.Type) + ")"
			}
		}
		return all
	}
	equal(t, "Status", fields(reflect.TypeFor[Status]()), fields(reflect.TypeFor[protocol.Status]()))
	equal(t, "Typed", fields(reflect.TypeFor[Typed]()), fields(reflect.TypeFor[protocol.Typed]()))
	equal(t, "Pattern", fields(reflect.TypeFor[Pattern]()), fields(reflect.TypeFor[protocol.Pattern]()))
	equal(t, "fields of Spec", reflect.TypeFor[Spec]().NumField(), reflect.TypeFor[protocol.Spec]().NumField())
}
