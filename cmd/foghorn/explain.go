package main

import (
	"errors"
	"time"

	"github.com/foghorn/foghorn/internal/explain"
)

type explainCommand struct {
	Files       []string      `arg:"" name:"file" predictor:"file" help:"Logs and settings files, plain or gzipped. - is standard input."`
	RecordTime  time.Duration `placeholder:"700ms" help:"How long one record takes. Says whether a full batch fits."`
	reportFlags `embed:""`
}

func (cmd *explainCommand) Run(c console) error {
	if cmd.RecordTime < 0 {
		return errors.New("--record-time takes a length of time above zero, such as 700ms")
	}
	return cmd.write(c, explain.Files(cmd.Files, c.in, cmd.RecordTime))
}
