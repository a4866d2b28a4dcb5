package main

import (
	"context"
	"fmt"
	"os/user"
	"text/tabwriter"
	"time"

	"github.com/foghorn/foghorn/internal/output/report"
	"github.com/foghorn/foghorn/internal/text/words"
)

type silenceCommand struct {
	URL string `env:"FOGHORN_URL" default:"http://${listen}" placeholder:"URL" help:"Where Foghorn is. The default is http://${listen}. A token goes in FOGHORN_TOKEN."`

	Add    silenceAdd    `cmd:"" help:"Stop the alerts of the findings that match all that is given. With nothing given, that is all."`
	List   silenceList   `cmd:"" help:"List the silences in force."`
	Expire silenceExpire `cmd:"" help:"End a silence now."`
}

func (cmd *silenceCommand) ask(ctx context.Context, operation string, variables map[string]any, data any) error {
	r, err := remoteAt(cmd.URL)
	if err != nil {
		return err
	}
	if me, err := user.Current(); err == nil {
		variables["author"] = me.Username
	}
	return r.ask(ctx, operation, variables, data)
}

type shownSilence struct {
	ID, Scope, Comment, Author string
	Until                      time.Time
	Covers                     int
}

const silenceFields = "{id scope comment author until covers}"

func (s *shownSilence) until() string { return s.Until.Local().Format(report.Dated) }

type silenceAdd struct {
	For     string `required:"" placeholder:"DURATION" help:"How long it lasts, such as 30m, 2h or 7d."`
	Comment string `required:"" placeholder:"TEXT" help:"Why."`
	// These are nil unless given, since an empty one, as from a variable that is not set, would silence everything.
	Group   *string `placeholder:"RE" help:"Groups, by a pattern that must match the whole name."`
	Topic   *string `placeholder:"RE" help:"Topics, likewise."`
	Code    *string `placeholder:"CODE" help:"One kind of finding."`
	Cluster *string `placeholder:"NAME" help:"One cluster."`
}

func (cmd *silenceAdd) Run(ctx context.Context, c console, parent *silenceCommand) error {
	variables := map[string]any{"for": cmd.For, "comment": cmd.Comment}
	for name, value := range map[string]*string{"group": cmd.Group, "topic": cmd.Topic, "code": cmd.Code, "cluster": cmd.Cluster} {
		variables[name] = value
	}
	var data struct{ AddSilence shownSilence }
	err := parent.ask(ctx, `mutation($for: String!, $comment: String!, $group: String, $topic: String, $code: String, $cluster: String, $author: String) {
		addSilence(for: $for, comment: $comment, group: $group, topic: $topic, code: $code, cluster: $cluster, author: $author)`+silenceFields+"}", variables, &data)
	if s := &data.AddSilence; err == nil {
		fmt.Fprintln(c.out, words.Plain(s.ID))
		fmt.Fprintf(c.err, "It silences %s until %s, and covers %s now.\n", words.Plain(s.Scope), s.until(), words.Count(s.Covers, "open finding"))
	}
	return err
}

type silenceList struct{}

func (silenceList) Run(ctx context.Context, c console, parent *silenceCommand) error {
	var data struct{ Silences []shownSilence }
	if err := parent.ask(ctx, "{silences(first: 1000)"+silenceFields+"}", map[string]any{}, &data); err != nil {
		return err
	}
	if len(data.Silences) == 0 {
		fmt.Fprintln(c.out, "No silence is in force.")
		return nil
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUNTIL\tCOVERS\tOPEN\tAUTHOR\tCOMMENT")
	for _, s := range data.Silences {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", words.Plain(s.ID), s.until(), words.Plain(s.Scope), s.Covers, words.Plain(s.Author), words.Plain(s.Comment))
	}
	return table.Flush()
}

type silenceExpire struct {
	ID string `arg:"" help:"As add and list print it."`
}

func (cmd *silenceExpire) Run(ctx context.Context, c console, parent *silenceCommand) error {
	var data struct{ ExpireSilence shownSilence }
	err := parent.ask(ctx, "mutation($id: String!, $author: String) {expireSilence(id: $id, author: $author)"+silenceFields+"}", map[string]any{"id": cmd.ID}, &data)
	if s := &data.ExpireSilence; err == nil {
		fmt.Fprintf(c.out, "The silence of %s ended at %s.\n", words.Plain(s.Scope), s.until())
	}
	return err
}
