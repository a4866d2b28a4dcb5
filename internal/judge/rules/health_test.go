package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

func TestACertificateThatIsDueIsDatedByItself(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Unix(2e9, 0)
	brokers := []cluster.Broker{
		{ID: 1, Certificate: cluster.Certificate{From: now.Add(-time.Hour), Until: now.Add(23 * time.Hour)}},
		{ID: 2, Certificate: cluster.Certificate{From: now.Add(-365 * day), Until: now.Add(36 * time.Hour)}},
	}
	answer := certificateExpiring(&Cluster{View: &view.View{Snapshot: &cluster.Snapshot{Brokers: brokers}}, Now: now})
	if f := answer.findings[0]; f.Facts.TimeLeftMs != (36*time.Hour).Milliseconds() || f.Severity != finding.Critical {
		t.Errorf("%+v", f)
	}
}

func TestAStatedSilenceThatCannotBeJudgedIsNotChecked(t *testing.T) {
	now := time.Unix(2e9, 0)
	for name, c := range map[string]struct {
		traffic   view.Traffic
		unchecked bool
	}{
		"empty":          {view.Traffic{Idle: time.Minute}, true},
		"out of sight":   {view.Traffic{LastWrite: now.Add(-time.Hour), Unseen: true}, true},
		"just written":   {view.Traffic{LastWrite: now}, false},
		"watched enough": {view.Traffic{Idle: time.Hour}, false},
	} {
		c.traffic.MaxSilence = 5 * time.Minute
		topics := []view.Topic{{Topic: &cluster.Topic{Name: "orders"}, Traffic: c.traffic}}
		answer := topicSilent(&Cluster{View: &view.View{Snapshot: &cluster.Snapshot{}, Topics: topics}, Now: now})
		if unchecked := answer.status == isUnknown && strings.Contains(answer.note, "`orders`"); unchecked != c.unchecked {
			t.Errorf("%s: %+v", name, answer)
		}
		if answer.keeps(&finding.Finding{Topic: "other"}) {
			t.Errorf("%s: another topic's finding cannot clear", name)
		}
	}
}

func TestAReplicaOnABrokerThatIsNotListedIsNotLeft(t *testing.T) {
	topic := cluster.Topic{Name: "orders", Partitions: []cluster.Partition{{Leader: 1, Replicas: []int32{1, 2}, ISR: []int32{1, 2}}}}
	v := CanStop(&cluster.Snapshot{Brokers: []cluster.Broker{{ID: 1}}, Topics: []cluster.Topic{topic}}, 1)
	if len(v.Findings) != 1 || v.Findings[0].Code != PartitionOffline.Code {
		t.Errorf("%+v", v)
	}
}
