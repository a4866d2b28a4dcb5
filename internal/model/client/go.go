package client

import (
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
)

// goClients heartbeat from a goroutine, and have no poll limit.
var goClients = []Profile{
	{
		Kind:       Foghorn,
		Title:      "Foghorn's library",
		IDs:        []string{progress.ClientID},
		Metadata:   progress.Is,
		Limit:      NoLimit,
		Handler:    Detached,
		Timer:      TimerAlways,
		Concurrent: true,
		NamesStuck: true,
		Spelling:   properties,
	},
	{
		Kind:  FranzGo,
		Title: "franz-go",
		IDs:   []string{"kgo"},
		// It sends its old assignment, where Java sends only a generation. At first that is an empty list.
		Habits: func(s Signs) bool {
			return s.Assignor == cooperative && s.Rack != Empty && s.Rack != Absent && s.UserData == Filled &&
				(s.Blank || s.UserDataSize > generationBytes && s.Rack == Null)
		},
		Limit:      NoLimit,
		LateRejoin: "With `BlockRebalanceOnPoll`, or slow work in `OnPartitionsRevoked`, franz-go rejoins only when that work ends. Take fewer records with `PollRecords`.",
		Remedy:     "go",
		Spelling: Spelling{
			Session:   goSetting("SessionTimeout", "kgo.SessionTimeout(%d * time.Second)"),
			Rebalance: goSetting("RebalanceTimeout", "kgo.RebalanceTimeout(%d * time.Second)"),
		},
	},
	{
		Kind:         Sarama,
		Title:        "sarama",
		IDs:          []string{"sarama"},
		Limit:        NoLimit,
		Buffer:       256, // ChannelBufferSize
		Timer:        TimerAlways,
		DefaultTimer: time.Second, // Consumer.Offsets.AutoCommit.Interval
		LateRejoin:   "sarama rejoins only when `ConsumeClaim` returns. Return from it as soon as `session.Context().Done()` is closed, and do not drain the channel.",
		Remedy:       otherClients,
		Spelling: Spelling{
			Session:   goSetting("Consumer.Group.Session.Timeout", "config.Consumer.Group.Session.Timeout = %d * time.Second"),
			Rebalance: goSetting("Consumer.Group.Rebalance.Timeout", saramaRebalance),
		},
	},
	{
		Kind:   KafkaGo,
		Title:  "kafka-go",
		IDs:    []string{"*segmentio/kafka-go*"},
		Habits: func(s Signs) bool { return s.Short && s.UserData == Null },
		Limit:  NoLimit,
		Remedy: "go",
		Spelling: Spelling{
			Session:   goSetting("SessionTimeout", "SessionTimeout: %d * time.Second,"),
			Rebalance: goSetting("RebalanceTimeout", "RebalanceTimeout: %d * time.Second,"),
		},
	},
}

// A join waits for the slowest member, and sarama gives up on it at its read timeout.
const saramaRebalance = "config.Consumer.Group.Rebalance.Timeout = %d * time.Second\nconfig.Net.ReadTimeout = %[1]d * time.Second"

func goSetting(name, line string) Setting { return Setting{Name: name, line: line, seconds: true} }
