package main

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/foghorn/foghorn/internal/output/report"
)

// reportFlags say how to write a report.
type reportFlags struct {
	All  bool `help:"Show every finding in full, not only the worst few."`
	JSON bool `help:"Write JSON."`
}

// write writes the report, and returns its exit code as the error.
func (f *reportFlags) write(c console, r *report.Report) error {
	var err error
	if f.JSON {
		err = r.WriteJSON(c.out)
	} else {
		width, isTerminal := terminalWidth(c.out)
		err = r.WriteText(c.out, report.Style{Width: width, All: f.All, Colour: isTerminal && os.Getenv("NO_COLOR") == ""})
	}
	if err != nil {
		return err
	}
	return exitCode(r.ExitCode())
}

// terminalWidth reports whether w is a terminal that can redraw a line, and how wide.
func terminalWidth(w io.Writer) (int, bool) {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(f.Fd()))
	return width, err == nil
}

// sentence ends an error's text as a report's other lines end.
func sentence(err error) string {
	text := err.Error()
	if strings.Contains(text, "\n") || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}
