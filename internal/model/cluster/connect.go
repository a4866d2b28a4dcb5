package cluster

import (
	"cmp"
	"slices"
	"time"
)

// Connect is one poll of Kafka Connect. Nobody changes it once it has been returned.
type Connect struct {
	Time       time.Time   `json:"time,omitzero"`
	Workers    []Worker    `json:"workers,omitempty"`
	Connectors []Connector `json:"connectors,omitempty"` // by name, of the workers that answered
}

// A Worker is one REST address. It speaks for all of its Connect cluster.
type Worker struct {
	Address string `json:"address,omitzero"` // without secrets
	Problem string `json:"problem,omitzero"` // why it did not answer; empty if it did
}

// A Connector is one connector and its tasks.
type Connector struct {
	Name string `json:"name"`
	// Group is the one that a sink reads in, unless its settings say otherwise. It is empty for a source.
	Group string `json:"group,omitzero"`
	Tasks []Task `json:"tasks,omitempty"` // the connector itself comes first
}

// ConnectGroup returns the group that a connector of that name reads in, unless its settings say otherwise.
func ConnectGroup(connector string) string { return "connect-" + connector }

// Itself is the number that stands for a connector, among its tasks.
const Itself = -1

// A Task is one of a connector's.
type Task struct {
	Number int    `json:"number"`
	State  string `json:"state,omitzero"`
	Worker string `json:"worker,omitzero"`
	// Error and Cause are the first and the innermost exception, up to any word that may be private.
	Error string `json:"error,omitzero"`
	Cause string `json:"cause,omitzero"`
}

// Failed reports whether it has stopped with an error. Connect does not restart it.
func (t Task) Failed() bool { return t.State == "FAILED" }

// Moving reports whether it is on its way to a worker, so that it is not yet known whether it will run.
func (t Task) Moving() bool { return t.State == "UNASSIGNED" || t.State == "RESTARTING" }

// Whole reports whether every address answered.
func (c *Connect) Whole() bool {
	return !slices.ContainsFunc(c.Workers, func(w Worker) bool { return w.Problem != "" })
}

// Connector returns the one of that name, or nil.
func (c *Connect) Connector(name string) *Connector {
	i, found := slices.BinarySearchFunc(c.Connectors, name, func(c Connector, name string) int { return cmp.Compare(c.Name, name) })
	if !found {
		return nil
	}
	return &c.Connectors[i]
}
