package explain_test

import (
	"bufio"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/foghorn/foghorn/internal/explain"
)

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

// BenchmarkLog streams 2 GB in which an incident's lines lie among an
// application's. Counting the lines of the same stream is the yardstick.
func BenchmarkLog(b *testing.B) {
	const size = 2e9
	var block strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&block, "2026-03-02T09:14:%02d.%03dZ  INFO 1 --- [ntainer#0-0-C-1] com.example.invoices.InvoiceListener : Rendered invoice %d for consumer account %x in %d ms\n", i%60, i%1000, 88120+i, i*7919, 700+i%200)
	}
	block.WriteString(load(b, "cases/logs/01-spring-boot.log"))
	stream := func() io.Reader { return io.LimitReader(&endless{text: block.String()}, size) }

	b.Run("count-lines", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			var count float64
			for lines := bufio.NewScanner(stream()); lines.Scan(); {
				count++
			}
			b.ReportMetric(count, "lines")
		}
	})
	b.Run("explain", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			if r := explain.Files([]string{"-"}, stream(), 0); len(r.Findings) == 0 {
				b.Fatal(r.Problems)
			}
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB-from-OS")
	})
}

// BenchmarkSettings reads files that repeat a setting. A larger one must be read at the same rate.
func BenchmarkSettings(b *testing.B) {
	for name, line := range map[string]string{"lines": "max.poll.records=1\n", "documents": "spring.kafka.consumer.max-poll-records=1\n#---\n"} {
		for _, repeats := range []int{2000, 32_000} {
			b.Run(fmt.Sprint(name, "/", repeats), func(b *testing.B) {
				file := strings.Repeat(line, repeats)
				b.SetBytes(int64(len(file)))
				for b.Loop() {
					if r := explain.Files([]string{"-"}, strings.NewReader(file), 0); len(r.Consumers) != 1 {
						b.Fatal(r.Problems)
					}
				}
			})
		}
	}
}
