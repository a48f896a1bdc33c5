package parity_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"shepherd/internal/testing/parity"
	"shepherd/internal/testing/rig"
)

func write(t *testing.T, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func numbered(format string) (lines string) {
	for i := range 200 {
		lines += fmt.Sprintf(format, i+1)
	}
	return lines
}

// Under tmux's TERM, vim does not ask for the colours or use the newer mouse reports until it is told to.
const vimrc = `syntax on
set number ruler hlsearch mouse=a ttymouse=sgr noswapfile ttimeout ttimeoutlen=1000
let [&t_RV, &t_RB] = ["\e[>c", "\e]11;?\x07"]
`

func TestVim(t *testing.T) {
	rig.Need(t, "vim")
	parity.EachTheme(t, func(t *testing.T, p *parity.Pair) {
		write(t, p.Dir+"/a.c", numbered("int f%d(void) {\treturn \"日本\"[0]; } /* TODO */\n"))
		p.Each(func(s *parity.Side) {
			write(t, s.Home+"/.vimrc", vimrc)
		})
		p.Start("vim", "a.c")
		p.See("f29")
		if parity.ModernTmux() {
			p.Each(func(s *parity.Side) {
				s.Await("vim to know the theme", func() bool {
					s.Type(":echo 'background' &background\r")
					return strings.Contains(s.Lines(), "background "+p.Theme.Name)
				})
			})
		}
		p.Type(":echo 'started'\r")
		p.SameScreen("^started ")
		p.Press("C-f", "Down", "End")
		p.Type("/f9[0-9]\r")
		p.SameScreen("90,5")
		p.Type("O")
		p.See("INSERT")
		p.Paste("if (pasted) {\n\tgo();\n}")
		p.SameScreen(`go\(\)`)
		p.Press("Escape")
		p.See(`^ {20,}\d+,\d`)
		p.Type(":vsplit\r")
		p.See(`a\.c.*a\.c`)
		p.Mouse("0;70;4M", "0;70;4m")
		p.Type("rX")
		p.SameScreen("X")
		p.Reopen()
		p.SameScreen("X")
		p.Resize(80, 20)
		p.Type(":only | echo 'columns' &columns\r")
		p.SameScreen("columns 80")
	})
}

func TestLess(t *testing.T) {
	rig.Need(t, "less")
	parity.EachTheme(t, func(t *testing.T, p *parity.Pair) {
		write(t, p.Dir+"/log", numbered("\x1b[33mline %d\x1b[m b\bbo\bol\bld\bd "+link+"\n")+strings.Repeat("long ", 50)+"\n")
		p.Start("sh", "-c", "echo before; less -R --mouse log; echo after; cat")
		p.SameScreen("^log$")
		p.Press("PageDown", "Down", "Down", "Up")
		p.SameScreen(`\Aline 31 `)
		p.Type("/line 12.\r")
		p.SameScreen(`\Aline 12. `)
		p.Mouse("65;5;5M", "65;5;5M")
		p.SameScreen(`\Aline 122 `)
		p.Press("End")
		p.SameScreen("END")
		p.Reopen()
		p.SameScreen("END")
		p.Type("q")
		p.SameScreen("before\nafter")
	})
}

func TestFzf(t *testing.T) {
	rig.Need(t, "fzf")
	for name, flags := range map[string]string{"full": "", "inline": "--height 12"} {
		t.Run(name, func(t *testing.T) {
			parity.EachTheme(t, func(t *testing.T, p *parity.Pair) {
				write(t, p.Dir+"/items", numbered("item %d é\n"))
				p.Start("sh", "-c", "echo before; fzf --multi --border --preview 'echo shows {}' "+flags+" <items; echo after; cat")
				p.SameScreen("200/200")
				p.Type("17")
				p.See(" 20/200")
				p.Press("Up", "Tab", "Up", "Up")
				p.SameScreen("shows item 171")
				p.Reopen()
				p.SameScreen("shows item 171")
				p.Press("Enter")
				p.SameScreen("before\nitem 170 é\nafter")
			})
		})
	}
}

func TestShell(t *testing.T) {
	rig.Need(t, "bash")
	parity.EachTheme(t, func(t *testing.T, p *parity.Pair) {
		write(t, p.Dir+"/rc", `PS1='\[\e[1;32m\]\#\[\e[m\]> '`)
		p.Start("bash", "--rcfile", "rc")
		p.SameScreen("^1>")
		p.Type("seq 50; echo " + strings.Repeat("wrapped ", 20))
		p.Press("Home", "M-f", "M-d", "Space", "6", "0", "Enter")
		p.SameScreen("^2>")
		p.Paste("echo one\necho two")
		p.SameScreen("^echo two")
		p.Press("Enter")
		p.See("^4>")
		p.Type("sh -c 'echo started; exec cat'\r")
		p.See("^started")
		p.Press("C-z")
		p.SameScreen("^5>")
		p.Press("C-r", "s", "e", "q")
		p.SameScreen("search.`seq'")
		p.Press("C-g")
		p.SameScreen("^5>$")
		p.Same("the history", (*parity.Side).Lines)
		p.Reopen()
		p.SameScreen("^5>$")
		p.Same("the history in a new pane", (*parity.Side).Lines)
		p.Press("C-l")
		p.SameScreen(`\A5>`)
	})
}
