package rules

import (
	"cmp"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// All lists the rules, with the most telling first.
var All = []*Rule{
	EvictionLoop,
	HandlerHung,
	SessionLoop,
	TransactionLoop,
	RedeliveryLoop,
	RestartLoop,
	BrokerUnreachable,
	PartitionOffline,
	QuorumAtRisk,
	UnderMinISR,
	RecordsLost,
	RecordsAbandoned,
	Evicted,
	SessionTimeout,
	NearPollLimit,
	LatentOverrun,
	ConnectorFailed,
	NoConsumers,
	RebalanceStuck,
	PartitionStalled,
	RebalanceStorm,
	CommitPastEnd,
	OffsetsExpiring,
	RetentionRisk,
	LagExceeded,
	FallingBehind,
	OpenTransaction,
	TopicSilent,
	UncleanElection,
	LogDirOffline,
	UnderReplicated,
	ReassignmentStuck,
	DiskFilling,
	CertificateExpiring,
	Overloaded,
	TopicSurge,
	Rewound,
	Abandoned,
	UnsafeTopic,
	LimitedAccess,

	UndecodableRecord,
	CauseUnknown,
	SettingIgnored,
	SettingInvalid,
	SettingDiffers,
}

var ranks = func() map[finding.Code]int {
	ranks := make(map[finding.Code]int)
	for i, r := range All {
		ranks[r.Code] = i
	}
	return ranks
}()

// Codes lists what can be found on a cluster.
func Codes() (codes []finding.Code) {
	for _, r := range All {
		if r.Group != nil || r.Cluster != nil {
			codes = append(codes, r.Code)
		}
	}
	return codes
}

// Compare puts the worst finding first.
func Compare(a, b finding.Finding) int {
	if c := cmp.Or(b.Severity.Rank()-a.Severity.Rank(), ranks[a.Code]-ranks[b.Code]); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Subject, b.Subject))
}
