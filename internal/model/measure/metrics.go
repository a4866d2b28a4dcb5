package measure

import "time"

// Metrics is one poll's outcome. Nobody changes it once it has been returned.
type Metrics struct {
	Address string    `json:"address,omitzero"`
	Polled  time.Time `json:"polled,omitzero"`
	Time    time.Time `json:"time,omitzero"` // of the last poll that succeeded
	// Problem says why the last poll failed, or found nothing. There are then no readings.
	Problem   string    `json:"problem,omitzero"`
	Warnings  []string  `json:"warnings,omitempty"`
	Detection Detection `json:"detection,omitzero"`

	Totals map[Measure]Reading `json:"totals,omitempty"`
	Topics map[Measure]Reading `json:"topics,omitempty"` // by topic

	Producers Reading `json:"producers,omitzero"` // records a second, by client and topic
	PollGaps  Reading `json:"poll_gaps,omitzero"` // the longest time between polls, by client, and by group too where clients say which

	// These are read only where no broker is named.
	Lag      Reading `json:"lag,omitzero"`       // by group and topic
	LagTrend Chart   `json:"lag_trend,omitzero"` // by group
	Relay    *Relay  `json:"relay,omitzero"`     // nil unless Prometheus scrapes another Foghorn, that watches the brokers
}

// A Relay is what another Foghorn has found.
type Relay struct {
	Findings []Relayed `json:"findings,omitempty"`
}

// Relayed is the labels of one series of foghorn_finding.
type Relayed struct {
	Code     string `json:"code"`
	Severity string `json:"severity"`
	Group    string `json:"group,omitzero"`
	Topic    string `json:"topic,omitzero"`
	Subject  string `json:"subject,omitzero"`
	Instance string `json:"instance,omitzero"`
}

// Dialect is one exporter's way of naming Kafka's figures.
type Dialect struct {
	Name  string `json:"name,omitzero"` // stable, such as "kafka-exporter"
	Title string `json:"title,omitzero"`
}

// Detection is what a Prometheus was found to hold. It must not be changed.
type Detection struct {
	At       time.Time `json:"at,omitzero"`
	Dialects []Dialect `json:"dialects,omitempty"`
	// Measures has an entry for every measure, in the order of [All].
	Measures []Availability `json:"measures,omitempty"`
	// Empty is set if no measure was found, and says why and what to do.
	Empty string `json:"empty,omitzero"`
	// Warnings include the server's own, and signs of more than one cluster.
	Warnings []string `json:"warnings,omitempty"`
}

// Availability says whether a measure can be read.
type Availability struct {
	Info
	// Dialect gives the cluster's total. It is zero if the measure is missing.
	Dialect Dialect `json:"dialect,omitzero"`
	// By lists what the measure can be split by or narrowed to.
	By []Dimension `json:"by,omitempty"`
	// Missing is set if the measure was not found, and says what it needs.
	Missing string `json:"missing,omitzero"`
}
