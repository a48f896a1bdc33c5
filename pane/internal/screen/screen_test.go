package screen

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// visible lets a case write ESC as ␛.
var visible = strings.NewReplacer("␛", "\x1b")

func TestDrawing(t *testing.T) {
	for _, c := range []struct{ name, output, text, cursor, history string }{
		{"wrap waits for the next character", "0123456789", "0123456789", "9,0", ""},
		{"wrap keeps its spaces", "01234567  ab", "01234567  ↩|ab", "2,1", ""},
		{"no wrap", "␛[?7l0123456789abc", "012345678c", "9,0", ""},
		{"scroll", "0123456789ab\r\nc\r\nd\r\ne\r\n", "c|d|e", "0,3", "0123456789↩|ab"},
		{"region at the top feeds history", "␛[1;2ra\r\nb\r\nc", "b|c", "1,1", "a"},
		{"lower region does not", "␛[2;3r␛[2Ha\r\nb\r\nc", "|b|c", "1,2", ""},
		{"clear feeds history", "a\r\n\r\nb␛[H␛[2J␛[3J␛[2J", "", "0,0", "a||b|erased"},
		{"alternate screen does not", "a␛[?1049hb\n\n\n\n\n␛[2J␛[?1049lc", "ac", "2,0", ""},
		{"each screen saves its own cursor", "a␛7␛[?47h␛[3;3H␛7␛[?47l␛8b", "ab", "2,0", ""},
		{"reset", "␛[31m␛[2;3ra␛[?1049h␛cb", "b", "1,0", "␛[0;31ma␛[0m"},
		{"soft reset", "␛[31m␛[4hab\r␛[!pc", "c␛[0;31mb␛[0m", "1,0", ""},
		{"origin mode", "␛[2;3r␛[?6h␛[9;2Hx", "|| x", "2,2", ""},
		{"lines outside the region stay", "a␛[2;3r␛[L␛[M", "a", "0,0", ""},
		{"backspace stops at the edge", "0123456789a\b\bb", "0123456789↩|b", "1,1", ""},
		{"repeat stops at the edge", "─␛[65535b", "──────────", "9,0", ""},
		{"line drawing", "␛(0lqk␛(Bq␛)0\x0ex\x0fx", "┌─┐q│x", "6,0", ""},
		{"tab stops", "␛[3g␛[3G␛H␛[6G␛H\r␛[2Ia␛[2Zb", "  b  a", "3,0", ""},

		{"attributes", "␛[1;2;3;4:3;5;7;8;9;53ma", "␛[0;1;2;3;5;7;8;9;53;4:3ma␛[0m", "1,0", ""},
		{"colours", "␛[91;48;5;17ma␛[38:2::1:2:3;49mb", "␛[0;91;48;5;17ma␛[0;38;2;1;2;3mb␛[0m", "2,0", ""},
		{"underline colour", "␛[4;58;2;1;2;3ma␛[58:5:9mb␛[59mc", "␛[0;4m␛[58:2::1:2:3ma␛[0;4m␛[58:5:9mb␛[0;4mc␛[0m", "3,0", ""},
		{"malformed colours", "␛[38;5;256m␛[38;2;1m␛[48m␛[38:9;1ma", "␛[0;1ma␛[0m", "1,0", ""},
		{"erasing paints", "abcdefgh␛[7G␛[1;44m␛[K", "abcdef␛[0;44m    ␛[0m", "6,0", ""},
		{"invisible blanks are trimmed", "a␛[31m   ", "a", "4,0", ""},

		{"wide character wraps whole", "012345678世", "012345678↩|世", "2,1", ""},
		{"overwriting halves", "世界␛[2Gab", " ab", "3,0", ""},
		{"deleting a half", "世界␛[2G␛[P", " 界", "1,0", ""},
		{"pushing a half out", "01234567世\r␛[@", " 01234567", "0,0", ""},
		{"combining mark", "e\u0301x", "e\u0301x", "2,0", ""},
		{"mark in the last column", "012345678e\u0301", "012345678e\u0301", "9,0", ""},
		{"mark on a space", "␛[31ma  ␛[m␛[m␛[m\u0301", "␛[0;31ma  \u0301␛[0m", "3,0", ""},
		{"mark without a base", "\u0301a", "a", "1,0", ""},
		{"joined emoji", "👩🏽\u200d💻👍", "👩🏽\u200d💻👍", "4,0", ""},
		{"emoji selector widens", "❤\ufe0fx", "❤\ufe0fx", "3,0", ""},
		{"emoji selector without room", "012345678❤\ufe0f", "012345678❤", "9,0", ""},
		{"flags pair up", "🇩🇪🇫🇷", "🇩🇪🇫🇷", "4,0", ""},
		{"Hangul jamo", "\u1112\u1161\u11ab글", "\u1112\u1161\u11ab글", "4,0", ""},
		{"endless marks", "e" + strings.Repeat("\u0301", 999), "e" + strings.Repeat("\u0301", 23), "1,0", ""},
		{"invalid UTF-8", "a\xffb\xe4\xb8c\xc2\x9b", "a�b��c", "6,0", ""},

		{"control inside a sequence", "abc␛[\r2Cx", "abx", "3,0", ""},
		{"cancelled sequence", "␛[3\x18a␛]0;x\x1ab", "ab", "2,0", ""},
		{"strings are skipped", "␛Pq#0\a✳␛\\a␛_Gx␛\\b␛]1337;x\ac", "abc", "3,0", ""},
		{"too many parameters", "␛[" + strings.Repeat("1;", 99) + "ma", "a", "1,0", ""},
		{"huge parameter", "␛[99999999999999999999999;2Ha", "||| a", "2,3", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			output := visible.Replace(c.output)
			r := record(10, 4, output)
			x, y := r.Cursor()
			expect(t, "text", r.text(), visible.Replace(c.text))
			expect(t, "cursor", fmt.Sprintf("%d,%d", x, y), c.cursor)
			expect(t, "history", strings.Join(r.history, "|"), visible.Replace(c.history))
			checkProperties(t, 10, 4, []byte(output), len(output)/2)
		})
	}
}

func TestQueriesAreAnsweredOnceAndHiddenFromViews(t *testing.T) {
	for _, c := range []struct{ before, query, answer string }{
		{"", "␛[c␛[>c␛[5n", "␛[?62;22c␛[>1;277;0c␛[0n"},
		{"␛[2;1H0123456789", "␛[6n␛[?6n", "␛[2;10R␛[?2;10R"},
		{"␛[2;4r␛[?6h␛[2;3H", "␛[6n", "␛[2;3R"},
		{"", "␛[>q␛[18t", "␛P>|shepherd␛\\␛[8;4;10t"},
		{"␛[>1u␛[>7u␛[=2;3u␛[>4;2m", "␛[?u␛[?4m", "␛[?5u␛[>4;2m"},
		{"␛[?2004h", "␛[?2004$p␛[?2026$p␛[?77$p␛[4$p", "␛[?2004;1$y␛[?2026;2$y␛[?77;0$y␛[4;2$y"},
		{"", "␛]10;?\a␛]11;?␛\\", "␛]10;rgb:ffff/ffff/ffff\a␛]11;rgb:0000/0000/0000␛\\"},
		{"", "␛]10;?;?;?\a", "␛]10;rgb:ffff/ffff/ffff\a␛]11;rgb:0000/0000/0000\a␛]12;rgb:ffff/ffff/ffff\a"},
		{"", "␛]4;1;?;196;?\a", "␛]4;1;rgb:8080/0000/0000\a␛]4;196;rgb:ffff/0000/0000\a"},
		{"", "␛]12;?;?\a", "␛]12;rgb:ffff/ffff/ffff\a"},
		{"␛]12;#102030\a", "␛]12;?\a", "␛]12;rgb:1010/2020/3030\a"},
		{"", "␛[14t␛[16t␛[?996n", "␛[4;64;80t␛[6;16;8t␛[?997;1n"},
		{"", "␛P+q436F;6e6f␛\\␛P+q5463␛\\␛P+qzz␛\\", "␛P1+r436F=323536␛\\␛P0+r6e6f␛\\␛P1+r5463␛\\␛P0+r␛\\"},
		{"", "␛]7501;?␛\\", statusAbilities + "␛\\"},
		{"", "␛[=c␛]12;red;blue\a␛[21t␛]52;c;?\a␛]4;256;?\a␛P$qm␛\\␛_Ga=q␛\\␛[?2048h\x05␛Z", ""},
	} {
		r := record(10, 4, visible.Replace(c.before))
		expect(t, c.query+" in a view", string(r.WriteThrough(nil, []byte(visible.Replace(c.query)))), "")
		answer := strings.Join(r.answers, "")
		expect(t, c.query, answer, visible.Replace(c.answer))

		echoed := record(10, 4, answer)
		expect(t, "reactions to the echo of "+c.answer, len(echoed.answers)+len(echoed.reports), 0)
	}
}

func TestStatusReports(t *testing.T) {
	r := record(10, 4, "")
	seen := r.WriteThrough(nil, []byte(visible.Replace(
		"␛]7501;state=idle\a␛]7501;cut short␛[c␛]7501;"+strings.Repeat("x", maxOSC)+"\a␛]7501;state=working␛\\")))
	expect(t, "reports", strings.Join(r.reports, "|"), "state=idle|state=working")
	expect(t, "view", string(seen), "")
}

func TestTitle(t *testing.T) {
	for output, want := range map[string]string{
		"␛]0;✳ Claude Code\a":                    "✳ Claude Code",
		"␛]2;a\n\xc2\x9b\xffb␛\\":                "a�b",
		"␛]2;sh\a␛[22t␛]2;vim\a␛[23t␛[23t":       "sh",
		"␛]2;" + strings.Repeat("世", 999) + "\a": strings.Repeat("世", maxTitle/3),
	} {
		r := record(10, 4, visible.Replace(output))
		expect(t, "title", r.Title(), want)
		expect(t, "text", r.text(), "")
	}
}

func TestModes(t *testing.T) {
	for output, want := range map[string]Modes{
		"␛[?1;1004;2004h␛[?25l␛=":         {AppCursorKeys: true, FocusEvents: true, BracketedPaste: true, CursorHidden: true, AppKeypad: true},
		"␛[?1000;1002;1006h␛[?1005l":      {MouseTracking: 1002, MouseEncoding: 1006},
		"␛[?1003h␛[?1000l":                {},
		"␛[5 q␛[>4;2m":                    {CursorShape: 5, ModifyOtherKeys: 2},
		"␛[>4;2m␛[>4m":                    {},
		"␛[>1u␛[>3u␛[<u":                  {KittyFlags: 1},
		"␛[>1u␛[<99u":                     {},
		"␛[>1u␛[?1049h":                   {AltScreen: true},
		"␛[>1u␛[?1049h␛[>31u␛[?1049l":     {KittyFlags: 1},
		"␛[>1u␛[?1049;2004;1000h␛[?25l␛c": {},
	} {
		expect(t, output, record(10, 4, visible.Replace(output)).Modes(), want)
	}
}

func TestViewsGetLinksAndKeepTheirScrollback(t *testing.T) {
	r, output := record(10, 4, ""), visible.Replace("␛]8;;https://example.com/?a␛\\link␛]8;;␛\\\a")
	expect(t, "view", string(r.WriteThrough(nil, []byte(output+"\x1b[3J"))), output)
	expect(t, "history", fmt.Sprint(r.history), "[erased]")
}

func TestARowTakesEverNewLinks(t *testing.T) {
	r := record(10, 4, "\x1b]8;;first\aa")
	for i := range 200 {
		r.Write(fmt.Appendf(nil, "\x1b[2G\x1b]8;;link%d\ab\x1b]8;;\a", i))
	}
	redrawn := record(10, 4, string(r.AppendRedraw(nil)))
	expect(t, "links", strings.Split(redrawn.picture(), "\n")[1][:len("0→;first 1→;link199")], "0→;first 1→;link199")
}

func TestARedrawPlacesTextAfterAClusterOnlyIfTheChildDid(t *testing.T) {
	for output, want := range map[string]string{"a👍🏽|": "a👍🏽|", "a👍🏽␛[4G|": "a👍🏽␛[1;4H|", strings.Repeat("a", 36) + "👍🏽|": "a👍🏽␛[1;39H|"} {
		redraw := string(record(40, 4, visible.Replace(output)).AppendRedraw(nil))
		expect(t, output+" is drawn as "+want, strings.Contains(redraw, visible.Replace(want)), true)
	}
}

func TestCopies(t *testing.T) {
	most := "c;" + base64.StdEncoding.EncodeToString(make([]byte, 1<<20))
	for payload, taken := range map[string]bool{"c;aGk=": true, ";aGk=": true, most: true, most + strings.Repeat("A", 40): false, "c;?": false, "c;é": false} {
		r := record(10, 4, "\x1b]52;"+payload+"\a")
		expect(t, fmt.Sprintf("%.20s of %d bytes is copied", payload, len(payload)), slices.Contains(r.copies, payload), taken)
		expect(t, "the buffer is given back", cap(r.parser.osc) <= 2*maxOSC, true)
	}
}

func TestResize(t *testing.T) {
	for _, c := range []struct {
		name, output  string
		cols, rows    int
		text, history string // after a further "*"
	}{
		{"narrower", "0123456\r\n$ ", 4, 4, "0123↩|456|$ *", ""},
		{"wider", "01234567  ab\r\n$", 20, 4, "01234567  ab|$*", ""},
		{"wide characters", "a世界e\u0301", 4, 4, "a世↩|界e\u0301*", ""},
		{"wrap becomes due", "0123", 4, 4, "0123↩|*", ""},
		{"blank rows go first", "a\r\nb", 10, 2, "a|b*", ""},
		{"then the top", "a\r\nb\r\nc\r\nd", 10, 2, "c|d*", "a|b"},
		{"but never the cursor", "a\r\nb\r\nc\r\nd␛[2H", 10, 2, "*|c", "a"},
		{"painted blanks are cropped", "a␛[44m␛[K␛[m\r\n", 3, 4, "a␛[0;44m  ␛[0m|*", ""},
		{"alternate screen is cropped", "␛[?1049habc世\r\nd", 4, 4, "abc|d*", ""},
		{"main screen reflows beneath", "012345␛[?1049h␛[H", 4, 1, "*", "0123↩"},
		{"clamped", "", -1, 0, "*", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := record(10, 4, visible.Replace(c.output))
			r.Resize(c.cols, c.rows)
			r.Write([]byte("*"))
			expect(t, "text", r.text(), visible.Replace(c.text))
			expect(t, "history", strings.Join(r.history, "|"), c.history)
		})
	}
}

func TestResizeLosesNoText(t *testing.T) {
	for seed := range 200 {
		random := seeded(seed)
		output := vocabulary{"word ", "世界", "e\u0301", "👩\u200d💻", "x\r\n"}.stream(random, 30) + "$"
		r := record(10, 4, output)
		for range 3 {
			r.Resize(2+random.IntN(30), 1+random.IntN(9))
		}
		all := strings.Join(append(r.history, r.text()), "|")
		expect(t, "text", strings.NewReplacer("↩|", "", "|", "\r\n").Replace(all), output)
	}
}

func TestPlainAndClip(t *testing.T) {
	line := []byte(visible.Replace("a␛[0;31m世👩\u200d💻␛[0me\u0301"))
	expect(t, "plain", string(Plain([]byte(">"), line)), ">a世👩\u200d💻e\u0301")
	for cols, want := range []string{
		"", "a", "a␛[0;31m␛[0m", "a␛[0;31m世␛[0m", "a␛[0;31m世␛[0m", "a␛[0;31m世👩\u200d💻␛[0m", string(line), string(line),
	} {
		expect(t, fmt.Sprint("clip to ", cols), string(Clip(nil, line, cols)), visible.Replace(want))
	}
}
