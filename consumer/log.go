package consumer

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// report records and logs a fault in dealing with Kafka.
func (e *engine) report(message string, err error, details ...any) {
	e.locked(func() { e.lastErr, e.errAt = fmt.Errorf("%s: %w", message, err), time.Now() })
	e.warn(message, append(details, "error", err)...)
}

// warn logs each message at most once a second, since an outage fails every record.
func (e *engine) warn(message string, details ...any) {
	var due bool
	e.locked(func() {
		if due = time.Since(e.logged[message]) >= time.Second; due {
			e.logged[message] = time.Now()
		}
	})
	if due {
		e.cfg.Logger.Warn(message, details...)
	}
}

// clientLogger passes on franz-go's warnings and errors.
type clientLogger struct{ log *slog.Logger }

func (clientLogger) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l clientLogger) Log(_ kgo.LogLevel, message string, details ...any) {
	l.log.Warn(message, details...)
}
