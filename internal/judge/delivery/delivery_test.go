package delivery_test

import (
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

const (
	loop      = "redelivery-loop"
	abandoned = "records-abandoned"
	allWell   = "No record keeps coming back"

	slowBatch = 100 * time.Second // 500 records of 200 ms
	atOnce    = 10 * time.Millisecond
)

func TestABatchThatOutlastsItsLock(t *testing.T) {
	q := newQueue(t)
	q.deliver(500, cluster.Available, 1, slowBatch)
	q.wantAlerts()
	q.wantCheck(finding.Unchecked, "Whether the handler outlasts its lock")

	q.deliver(500, cluster.Available, 2, slowBatch)
	f := q.only(loop, finding.Warning)
	equal(t, "cause", f.Causes[0], finding.LockTimeout)
	equal(t, "time per record", f.Facts.RecordMs, 200)
	equal(t, "first step", f.Steps[0].Paste, "share.acquire.mode=record_limit\nmax.poll.records=50")

	q.deliver(500, cluster.Available, 3, slowBatch)
	q.deliver(500, cluster.Available, 4, slowBatch)
	q.deliver(500, cluster.Archived, 5, refresh)
	says(t, q.only(loop, finding.Critical).Evidence, "At least 500 records on 1 partition", "500 records have been given up on, never acknowledged")

	q.pass(3 * time.Minute)
	equal(t, "records", q.only(abandoned, finding.Notice).Facts.Records, 500)
	q.pass(15 * time.Minute)
	q.wantCheck(finding.Fine, allWell)
	q.wantAlerts(loop)
}

func TestALoopHidesTheLagThatItCauses(t *testing.T) {
	q := newQueue(t)
	for range 30 {
		for deliveries := 1; deliveries <= 2; deliveries++ {
			q.deliver(20, cluster.Available, deliveries, 0)
			for range lock / refresh {
				q.end += 100
				q.pass(refresh)
			}
		}
		q.deliver(20, cluster.Acknowledged, 3, 0)
	}
	equal(t, "lag grows", q.view.Groups[0].Lag.Growth.Since.IsZero(), false)
	q.wantAlerts(loop)
}

func TestTheRestartThatCuresALoopDoesNotExplainItAway(t *testing.T) {
	q := newQueue(t)
	q.fail(500, 1, slowBatch+2*time.Second)
	q.deliver(500, cluster.Available, 2, 4*time.Second)
	q.replaceMembers()
	q.deliver(500, cluster.Acknowledged, 3, time.Minute)
	equal(t, "cause", q.only(loop, finding.Warning).Causes[0], finding.LockTimeout)
	q.pass(time.Minute + refresh)
	q.wantCheck(finding.Fine, allWell)
}

func TestASecondIncidentStartsAfresh(t *testing.T) {
	q := newQueue(t)
	q.exhaust(500, slowBatch)
	q.pass(4 * time.Minute)
	began := q.now
	q.fail(40, 2, 80*time.Second)
	f := q.only(loop, finding.Warning)
	equal(t, "records", f.Facts.Records, 40)
	equal(t, "time per record", f.Facts.RecordMs, 2000)
	equal(t, "since", f.Since, began)

	q.deliver(40, cluster.Acknowledged, 3, 20*time.Minute)
	q.exhaust(1, atOnce)
	equal(t, "records", q.only(abandoned, finding.Warning).Facts.Records, 1)
	q.wantAlerts(loop, loop, abandoned)
}

func TestARestartCountsNothingTwiceAndForgetsNothing(t *testing.T) {
	for name, trimmed := range map[string]bool{"history is read again": false, "history has been trimmed": true} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			q.exhaust(30, slowBatch)
			q.fail(20, 2, slowBatch/2)
			q.writeState(cluster.ShareState{Kind: cluster.ShareSnapshot, Start: q.start, Ranges: []cluster.ShareRange{q.next(20, cluster.Available, 2)}})
			before := q.only(loop, finding.Critical)
			history := q.history
			if trimmed {
				history = history[len(history)-1:]
			}
			q.restart(history)
			q.deliver(20, cluster.Available, 3, refresh)
			after := q.only(loop, finding.Critical)
			equal(t, "since", after.Since, before.Since)
			says(t, after.Evidence, "At least 50 records on", "30 records have been given up on")
			q.wantAlerts(loop)
		})
	}
}

func TestASnapshotCountsOnlyItsNews(t *testing.T) {
	q := newQueue(t)
	snapshot := func(last int64) {
		q.writeState(cluster.ShareState{Kind: cluster.ShareSnapshot, Ranges: []cluster.ShareRange{{First: 5, Last: last, State: cluster.Archived, Deliveries: 5}}})
		q.pass(refresh)
	}
	q.writeState(cluster.ShareState{Kind: cluster.ShareUpdate, Ranges: []cluster.ShareRange{{First: 5, Last: 7, State: cluster.Archived, Deliveries: 5}}})
	snapshot(7)
	snapshot(9)
	snapshot(9)
	equal(t, "records", q.only(abandoned, finding.Warning).Facts.Records, 5)
}

func TestOffsetsThatAreResetAreJudgedAgain(t *testing.T) {
	q := newQueue(t)
	q.exhaust(1, atOnce)
	q.deliver(9, cluster.Acknowledged, 1, refresh)
	q.start = 0
	q.writeState(cluster.ShareState{Kind: cluster.ShareSnapshot, Epoch: 1})
	q.exhaust(1, atOnce)
	equal(t, "records", q.only(abandoned, finding.Warning).Facts.Records, 2)
}

func TestHealthyLookAlikes(t *testing.T) {
	for name, play := range map[string]func(*queue){
		"released once": func(q *queue) {
			q.fail(1, 1, atOnce)
			q.deliver(1, cluster.Acknowledged, 2, refresh)
		},
		"retried until the last delivery": func(q *queue) {
			q.fail(1, 4, time.Second)
			q.deliver(1, cluster.Acknowledged, 5, refresh)
		},
		"retried with a back-off, then rejected": func(q *queue) {
			q.fail(1, 3, 20*time.Second)
			q.deliver(1, cluster.Archived, 4, refresh)
		},
		"rejected, or a marker": func(q *queue) { q.deliver(1, cluster.Archived, 1, refresh) },
		"a member is killed": func(q *queue) {
			q.fail(500, 1, 50*time.Second)
			q.replaceMembers()
			q.deliver(500, cluster.Acknowledged, 2, refresh)
		},
		"and so is its replacement": func(q *queue) {
			q.fail(500, 1, 50*time.Second)
			q.replaceMembers()
			q.pass(10 * time.Second)
			q.deliver(500, cluster.Available, 2, refresh)
			q.deliver(500, cluster.Acknowledged, 3, refresh)
		},
		"released twice, among slow batches": func(q *queue) {
			q.fail(20, 1, 40*time.Second)
			done := cluster.ShareRange{First: q.start + 20, Last: q.start + 29, State: cluster.Acknowledged, Deliveries: 1}
			q.writeState(cluster.ShareState{Kind: cluster.ShareUpdate, Start: q.start, Ranges: []cluster.ShareRange{q.next(20, cluster.Available, 2), done}})
			q.deliver(20, cluster.Acknowledged, 3, refresh)
		},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t)
			for range 30 {
				play(q)
				q.deliver(100, cluster.Acknowledged, 1, 20*time.Second)
			}
			q.wantAlerts()
			q.wantCheck(finding.Fine, allWell)
		})
	}
}

func TestARecordThatTheHandlerKeepsReleasing(t *testing.T) {
	q := newQueue(t)
	q.fail(1, 4, 12*time.Second)
	equal(t, "cause", q.only(loop, finding.Warning).Causes[0], finding.StuckRecord)

	q = newQueue(t)
	q.exhaust(1, atOnce)
	f := q.only(abandoned, finding.Warning)
	equal(t, "cause", f.Causes[0], finding.StuckRecord)
	equal(t, "offset", *f.Facts.Offset, 0)
	q.exhaust(500, atOnce)
	q.only(abandoned, finding.Critical)
}

func TestARecordThatKillsItsMembers(t *testing.T) {
	q := newQueue(t)
	for i := range 4 {
		q.deliver(20, cluster.Available, i+1, 40*time.Second)
		q.replaceMembers()
		q.pass(refresh)
	}
	equal(t, "cause", q.only(loop, finding.Warning).Causes[0], finding.Crash)
}

func TestADeadLetterIsCountedOnce(t *testing.T) {
	q := newQueue(t)
	q.fail(1, 4, atOnce)
	q.writeState(cluster.ShareState{Kind: cluster.ShareUpdate, Ranges: []cluster.ShareRange{q.next(1, cluster.Archiving, 5)}})
	q.deliver(1, cluster.Archived, 5, refresh)
	equal(t, "records", q.only(abandoned, finding.Notice).Facts.Records, 1)
}

func TestOneSlowRecordNeedsALongerLock(t *testing.T) {
	q := newQueue(t, func(q *queue) { q.name = "it's $(mine)" })
	q.fail(1, 3, 45*time.Second)
	paste := q.only(loop, finding.Warning).Steps[0].Paste
	says(t, paste, `--entity-name 'it'\''s $(mine)' --add-config share.record.lock.duration.ms=60000`, "max.poll.records=1")

	q = newQueue(t)
	q.fail(1, 3, 100*time.Second)
	says(t, q.only(loop, finding.Warning).Steps[0].Paste, "group.share.max.record.lock.duration.ms=200000", "config share.record.lock.duration.ms=200000")
}

func TestIdleMembersHideThePace(t *testing.T) {
	q := newQueue(t, (*queue).join, (*queue).join)
	q.fail(500, 2, lock)
	f := q.only(loop, finding.Warning)
	equal(t, "time per record", f.Facts.RecordMs, 0)
	equal(t, "safe batch", f.Facts.SafeMaxPollRecords, 1)

	q.pass(440*time.Second - 2*lock) // the first member finishes, at 1 s a record
	q.deliver(500, cluster.Available, 3, refresh)
	if ms := q.only(loop, finding.Warning).Facts.RecordMs; ms < 1000 || ms > 1500 {
		t.Errorf("time per record is %v ms", ms)
	}
}

func TestSettingsThatCannotBeRead(t *testing.T) {
	hide := func(q *queue) { q.settings = cluster.ShareSettings{} }
	q := newQueue(t, hide)
	q.fail(100, 2, 20*time.Second)
	q.deliver(100, cluster.Archived, 3, refresh)
	f := q.only(loop, finding.Critical)
	equal(t, "confidence", f.Confidence, finding.Likely)
	says(t, f.Evidence, "assumes a lock of 20 s", "100 records have been given up on")

	// A record has come back six times, so the fifth delivery is not the last.
	q = newQueue(t, hide)
	q.fail(1, 6, atOnce)
	q.deliver(1, cluster.Acknowledged, 7, refresh)
	q.exhaust(1, atOnce)
	q.wantAlerts()
}

func TestWithoutTheRightNothingIsFineAndNothingClears(t *testing.T) {
	deny := func(q *queue) { q.log.Shares = cluster.ShareCoverage{Denied: true} }
	q := newQueue(t, deny)
	q.wantCheck(finding.Unchecked, "Grant it Read on that topic")
	says(t, q.only("limited-access", finding.Notice).Steps, "Read on the topic `__share_group_state`")

	q = newQueue(t)
	q.fail(500, 2, slowBatch)
	deny(q)
	q.pass(time.Hour)
	equal(t, "worst finding", q.view.Findings[0].Code, loop)
}

func TestAShareGroupThatStopsAfterADayHasNoConsumers(t *testing.T) {
	// On a busy cluster, the offsets topic is read only from some time on.
	q := newQueue(t, func(q *queue) { q.log.Since = q.now.Add(-2 * time.Hour) })
	for range 25 {
		q.deliver(100, cluster.Acknowledged, 1, time.Hour)
	}
	q.members = nil
	q.end += 1000
	q.pass(refresh)
	equal(t, "findings", len(q.view.Findings), 0)
	q.pass(2 * time.Minute)
	q.only("no-consumers", finding.Warning)
	q.pass(24 * time.Hour)
	q.only("abandoned", finding.Notice)
}

func TestMembersThatShareAPartitionAreNotEvictedWhenTheyStop(t *testing.T) {
	// The start offset is no member's commit, so its standing still says nothing of their polls.
	for stay := 4 * time.Minute; stay < 6*time.Minute; stay += refresh {
		q := newQueue(t)
		q.join()
		q.join()
		q.end += 200
		q.pass(refresh)
		for range 19 {
			q.deliver(10, cluster.Acknowledged, 1, refresh)
		}
		q.pass(stay)
		q.members = nil
		q.pass(30 * time.Second)
		q.wantAlerts()
	}
}
