package pane

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/frame"
)

// refusalTo sends raw bytes to the holder, and returns the error that it answers with.
func (c child) refusalTo(stream []byte) error {
	conn := must(socket.Dial(folder(c.dir).path(socketFile)))
	defer conn.Close()
	must(conn.Write(stream))
	_, err := (&call{folder: folder(c.dir), ctx: context.Background(), frames: frame.NewReader(conn)}).receive(kindData)
	return err
}

func requestFrame(body string) []byte { return frame.Append(nil, kindRequest, []byte(body)) }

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
		{frame.Append(requestFrame(watch), kindInput, []byte("x")), "read-only"},
		{frame.Append(requestFrame(watch), kindResize, []byte(`{"Cols":5,"Rows":5}`)), "read-only"},
		{frame.Append(requestFrame(watch), '?', nil), "no frame of kind"},
	} {
		failsWith(t, c.refusalTo(test.stream), test.want)
	}
	failsAs(t, Press(c.dir, Keys{Text: strings.Repeat("x", frame.MaxSize)}), frame.ErrTooLarge)
	c.press("Enter")
	c.await(`^\[\] 40 120$`)
}

func TestStatusReports(t *testing.T) {
	for payload, want := range map[string]claim{
		"state=working:progress=40":                      {state: Working, source: FromOSC},
		"state=blocked:kind=auth:app=x:msg=bG9nG1sKaW4=": {state: NeedsInput, source: FromOSC, kind: "auth", text: "log[ in"},
		"title=aGk:state=done:kind=auth":                 {state: Idle, source: FromOSC, text: "hi", turnEnd: "done"},
		"state=error:msg=!!":                             {state: Idle, source: FromOSC, turnEnd: "error"},
		"state=clear":                                    {},
	} {
		got, ok := parseStatusReport([]byte(payload))
		equal(t, payload, got, want)
		equal(t, payload+" counts", ok, true)
	}
	for _, payload := range []string{"", "state=blocked:id=tool", "id=tool:state=clear", "state=dancing", "msg=aGk="} {
		_, ok := parseStatusReport([]byte(payload))
		equal(t, payload+" counts", ok, false)
	}
}

func FuzzStatusReport(f *testing.F) {
	f.Add([]byte("state=blocked:kind=permission:app=pi:msg=QWxsb3c/"))
	f.Add([]byte("state=blocked:kind=\xff\x1b:title=G1sySsKb/w=="))
	f.Add([]byte("state=done:id=a/b:msg=" + strings.Repeat("5pel", 1000)))
	f.Fuzz(func(t *testing.T, payload []byte) {
		c, _ := parseStatusReport(payload)
		if c.state != "" && !c.state.valid() || len(c.text) > maxReportText || len(c.kind) > maxReportKind ||
			!utf8.ValidString(c.text) || !utf8.ValidString(c.kind) || strings.ContainsFunc(c.text+c.kind, unicode.IsControl) {
			t.Errorf("%q gave %+v", payload, c)
		}
	})
}

func FuzzFrames(f *testing.F) {
	f.Add(frame.Append(requestFrame(`{"Version":1,"Op":"view","Writable":true,"Size":{"Cols":1}}`), kindInput, []byte("x")))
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
			if r, err := parseRequest(kind, payload); err == nil && (r.Version != protocolVersion && !r.Op.timeless() || r.Op.writes() && !r.Writable) {
				t.Errorf("accepted %+v", r)
			}
		}
		if !bytes.HasPrefix(stream, again) {
			t.Errorf("%q was read as %q", stream, again)
		}
	})
}

func FuzzTypeable(f *testing.F) {
	f.Add("a\x1b[201~\r\x03b\u009b\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		typed := typeable(text)
		if !utf8.ValidString(typed) || strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%q is typed as %q", text, typed)
		}
	})
}
