package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/words"
)

// longestError is in bytes.
const longestError = 300

type taskStatus struct {
	ID       int
	State    string
	WorkerID string `json:"worker_id"`
	Trace    string
}

func decode(body io.Reader) (connectors []cluster.Connector, _ error) {
	var reply map[string]struct {
		Status struct {
			Type      string
			Connector taskStatus
			Tasks     []taskStatus
		}
	}
	notConnect := errors.New("its answer is no list of connectors with their status. Check that this is a worker's REST address, of Kafka 2.3 or later")
	err := json.NewDecoder(body).Decode(&reply)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, fmt.Errorf("its answer is larger than %s", words.Bytes(mostBytes))
	} else if err != nil || reply == nil {
		return nil, notConnect
	}
	for name, entry := range reply {
		s := entry.Status
		if s.Connector.State == "" {
			return nil, notConnect
		}
		s.Connector.ID = cluster.Itself
		c := cluster.Connector{Name: name, Tasks: []cluster.Task{taskOf(s.Connector)}}
		if s.Type != "source" { // a worker that lacks the plug-in says "unknown"
			c.Group = cluster.ConnectGroup(name)
		}
		for _, t := range s.Tasks {
			c.Tasks = append(c.Tasks, taskOf(t))
		}
		connectors = append(connectors, c)
	}
	return connectors, nil
}

func taskOf(s taskStatus) cluster.Task {
	const causedBy = "\nCaused by: "
	t := cluster.Task{Number: s.ID, State: s.State, Worker: s.WorkerID, Error: quote(s.Trace)}
	if at := strings.LastIndex(s.Trace, causedBy); at >= 0 {
		t.Cause = quote(s.Trace[at+len(causedBy):])
	}
	return t
}

// quote gives the first line of an exception, without its class's package. A class's own name is never private.
func quote(trace string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(trace), "\n")
	parts := exception.FindStringSubmatch(line)
	return strings.TrimSpace(parts[1] + " " + secret.Quote(parts[2], longestError))
}

var exception = regexp.MustCompile(`^(?:(?:[a-z]\w*\.)+([\w$]{1,100}:?))?(.*)`)
