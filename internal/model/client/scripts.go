package client

// scriptClients speak the protocol themselves, in Python or JavaScript.
var scriptClients = []Profile{
	{
		Kind:         KafkaPython,
		Title:        "kafka-python",
		IDs:          []string{"kafka-python-*"},
		DefaultBatch: 500,
		Timer:        TimerInPoll,
		Remedy:       "python",
		Spelling:     keywordArguments,
	},
	{
		Kind:  Aiokafka,
		Title: "aiokafka",
		IDs:   []string{"aiokafka-*"},
		Habits: func(s Signs) bool {
			sameTimeouts := s.SessionTimeout > 0 && s.RebalanceTimeout == s.SessionTimeout
			return s.UserData == Empty && s.Assignor == "roundrobin" && sameTimeouts
		},
		HidesLimit:        true,
		Timer:             TimerInBackground,
		StarvedHeartbeats: "A handler that blocks the event loop stops aiokafka's heartbeats. Move that work to a thread, with `asyncio.to_thread`.",
		Remedy:            otherClients,
		Spelling:          keywordArguments,
	},
	{
		Kind:              KafkaJS,
		Title:             "KafkaJS",
		IDs:               []string{"kafkajs"},
		Assignors:         []string{"RoundRobinAssigner"},
		Limit:             NoLimit,
		StarvedHeartbeats: "KafkaJS sends no heartbeat while a handler runs. Call `heartbeat()` inside the handler, or raise `sessionTimeout` above its longest run.",
		LateRejoin:        "KafkaJS rejoins only when its handler returns. In `eachBatch`, stop when `heartbeat()` throws or `isStale()` is true.",
		Remedy:            otherClients,
		Spelling: Spelling{
			Session:   Setting{Name: "sessionTimeout", line: "sessionTimeout: %d,"},
			Rebalance: Setting{Name: "rebalanceTimeout", line: "rebalanceTimeout: %d,"},
		},
	},
}

var keywordArguments = renamed("%s=%%d", "max_poll_records", "max_poll_interval_ms", "session_timeout_ms")
