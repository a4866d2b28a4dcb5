package report

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// Progress draws one bar on a terminal. A nil Progress draws nothing.
type Progress struct {
	mu   sync.Mutex
	out  io.Writer
	last string
}

// NewProgress returns a bar that is drawn on out.
func NewProgress(out io.Writer) *Progress { return &Progress{out: out} }

// Show redraws the bar, if that changes it.
func (p *Progress) Show(doing string, done float64) {
	const width = 30
	if p == nil {
		return
	}
	filled := min(max(int(done*width), 0), width)
	line := fmt.Sprintf("%-16s %s%s %3d%%", doing, strings.Repeat("█", filled), strings.Repeat("░", width-filled), min(int(done*100), 100))
	p.mu.Lock()
	defer p.mu.Unlock()
	if line != p.last {
		p.last = line
		fmt.Fprint(p.out, "\r"+line)
	}
}

// Clear wipes the bar away.
func (p *Progress) Clear() {
	if p != nil && p.last != "" {
		fmt.Fprint(p.out, "\r"+strings.Repeat(" ", len([]rune(p.last)))+"\r")
	}
}
