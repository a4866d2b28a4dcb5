package delivery_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/capture"
)

// replay hands over each view of the lab's capture of share groups.
func replay(t *testing.T, each func(*view.View)) {
	t.Helper()
	f, err := os.Open("../../../lab/recordings/shares.capture")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := capture.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for j := judge.New(r.Setup); ; {
		o, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if v := j.Take(o); v != nil {
			each(v)
		}
	}
}

func TestRealShareGroups(t *testing.T) {
	const expiring, released = "redelivery-loop lock-timeout", "records-abandoned stuck-record"
	// These get no alert: healthy and share-healthy; picky, which releases or rejects
	// some records; markers, which reads transactions; and killed, whose member gets SIGKILL.
	// Nor does wide, which a separate check caught, and had cured before the next snapshot.
	want := map[string][]string{
		"share-lock-expires": {expiring},
		"share-dead":         {"no-consumers"},
		"slow":               {expiring}, // 200 ms a record
		"deep":               {expiring}, // three members on one partition, at 1 s
		"slow-record":        {expiring}, // a few records take 20 s, with a lock of 15 s
		"one-poison":         {released}, // one record is released each time
		"poison":             {released}, // seven are
		"crash":              {"redelivery-loop crash"},
	}
	got := make(map[string][]string)
	var last *view.View
	replay(t, func(v *view.View) {
		for _, f := range v.Findings {
			alert := string(f.Code)
			if f.Code == loop || f.Code == abandoned {
				alert = fmt.Sprint(f.Code, " ", f.Causes[0])
			}
			// share-dead ran too briefly to be told from a job.
			telling := f.Severity != finding.Notice || f.Code == "no-consumers"
			if f.Group != "" && telling && !slices.Contains(got[f.Group], alert) {
				got[f.Group] = append(got[f.Group], alert)
			}
		}
		last = v
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, cured := range []string{"wide", "deep", "slow-record"} {
		equal(t, "records looping in "+cured, last.Group(cured).Deliveries.Loop.Records, 0)
	}
	equal(t, "failures of a record in slow, which is cured but not yet done", last.Group("slow").Deliveries.Loop.Worst.Deliveries, 2)
	equal(t, "records given up in poison", last.Group("poison").Deliveries.GivenUp.Records, 7)
	equal(t, "safe batch", last.Group("share-lock-expires").Findings[0].Facts.SafeMaxPollRecords, 50)
}
