package main

import (
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// outliveHangups keeps SIGHUP, which log rotators and service managers send, from ending the process.
func outliveHangups(log *slog.Logger) (stop func()) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	var logging sync.WaitGroup
	logging.Go(func() {
		for range hangups {
			log.Info("SIGHUP changes nothing: the web configuration is read as it changes, and other settings need a restart")
		}
	})
	return func() {
		signal.Stop(hangups)
		close(hangups)
		logging.Wait()
	}
}
