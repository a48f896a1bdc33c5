package dashboard

import (
	"context"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/ui/present"
	"shepherd/statusline"
)

// page is a text that takes the place of the rows until it is closed.
type page struct {
	title string
	// child is the id of the one that it is about, if any, and key is what opened it.
	child, key string
	// text is harmless, and lines is text wrapped to width.
	text, lines []string
	width, top  int
	// isPreview makes it follow the preview, and reading is set if it is part of a conversation.
	isPreview bool
	reading   *reading
	// ctx ends when the page is closed.
	ctx    context.Context
	cancel context.CancelFunc
}

func (p *page) fit(width, height int) {
	if !p.isPreview && (p.lines == nil || p.width != width) {
		p.lines, p.width = wrap(p.text, width), width
	}
	p.top = max(min(p.top, len(p.lines)-height), 0)
}

func (p *page) set(text []string, showEnd bool) {
	if p.text, p.lines, p.top = text, nil, 0; showEnd {
		p.top = math.MaxInt32
	}
}

// extend adds text at either end, and keeps in sight what is.
func (p *page) extend(text []string, above bool) {
	if lines := wrap(text, p.width); above {
		p.text, p.lines, p.top = slices.Concat(text, p.text), slices.Concat(lines, p.lines), p.top+len(lines)
	} else {
		p.text, p.lines = append(p.text, text...), append(p.lines, lines...)
	}
}

// openPage shows one at once, ahead of its text, so that it never comes up under keys that were meant for the list.
func (m *model) openPage(row present.Row, title string) *page {
	m.closePage()
	m.page = &page{title: title, child: row.ID, text: []string{m.style.Paint(statusline.Faint, "reading"+m.style.Ellipsis())}}
	m.page.ctx, m.page.cancel = context.WithCancel(m.ctx)
	return m.page
}

func (m *model) closePage() {
	if m.page != nil && m.page.cancel != nil {
		m.page.cancel()
	}
	m.page = nil
}

// fill runs fetch in the background, and then its result if the page is still open. A failure closes the page.
func (p *page) fill(fetch func(context.Context) (update, error)) tea.Cmd {
	return func() tea.Msg {
		show, err := fetch(p.ctx)
		return update(func(m *model) tea.Cmd {
			switch {
			case m.page != p:
				return nil
			case err != nil:
				m.closePage()
				m.remark = outcome("", err)
				return nil
			default:
				return show(m)
			}
		})
	}
}
